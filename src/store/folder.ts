// Makes the folder and the file of a SQLite store, for whoever owns the place where they lie.

// `fchownSync` is not imported by name, because the offline test binary's runtime lacks it.
import fs, { closeSync, constants, existsSync, fstatSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../model.ts";
import { StoreError } from "./store_error.ts";

export function databaseFile(folder: string): string {
  return join(folder, "flowgate.db");
}

/** It needs to write beside the folder, so it runs before the worker starts. */
export function prepareFolder(folder: string): void {
  const file = databaseFile(folder);
  try {
    makeFolder(folder);
    if (existsSync(file)) return;
    // A folder that holds other things may be shared, and keeps its mode.
    const isEmpty = [...Deno.readDirSync(folder)].length === 0;
    // SQLite gives its other files the mode and the owner of this one.
    const owner = handOver(openSync(file, "wx", 0o600), folder);
    if (isEmpty && owner === Deno.statSync(folder).uid) Deno.chmodSync(folder, 0o700);
  } catch (error) {
    if ((error as { code?: string }).code === "EEXIST" && existsSync(file)) return;
    throw new StoreError("store-forbidden", messageOf(error));
  }
}

function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder));
  Deno.mkdirSync(folder, { mode: 0o700, recursive: true });
  if (Deno.build.os === "windows") return;
  handOver(openSync(folder, constants.O_RDONLY | constants.O_NOFOLLOW), dirname(folder));
}

/**
 * What root makes goes to the owner of the folder around it, or the service could not open it.
 * Closes the descriptor, and returns the owner.
 */
function handOver(descriptor: number, parent: string): number {
  try {
    const { uid, gid } = Deno.statSync(parent);
    if (fstatSync(descriptor).uid === 0 && uid && gid !== null) fs.fchownSync(descriptor, uid, gid);
    return fstatSync(descriptor).uid;
  } finally {
    closeSync(descriptor);
  }
}
