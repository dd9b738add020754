// Opens the store for a command that only looks.

import type { Config } from "../config/config.ts";
import { databaseFile } from "./folder.ts";
import { Store } from "./store.ts";

/** Undefined if there is none yet, because looking must not make one. */
export function existingStore(config: Config): Store | undefined {
  const { store } = config;
  return store?.kind === "sqlite" && isMissing(databaseFile(store.folder))
    ? undefined
    : Store.of(config, { onlyLooks: true });
}

/** A file that this user may not see is not missing. Opening it gives the right error. */
function isMissing(file: string): boolean {
  try {
    return !Deno.statSync(file);
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}
