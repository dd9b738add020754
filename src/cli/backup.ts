// `flowgate backup FILE`.

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../model.ts";
import { databaseFile } from "../store/folder.ts";
import { copySqlite } from "../store/sqlite.ts";
import { StoreError } from "../store/store_error.ts";
import { type Command, CommandError, EXIT_OK } from "./command.ts";
import { printResult } from "./output.ts";
import { requireStore } from "./store.ts";

export const backup: Command = {
  summary: "Copies a SQLite store to a new file, even while the gateway runs.",
  details: "To restore it, stop flowgate, empty the store's folder, and put the file there as " +
    "flowgate.db.",
  operands: ["FILE"],
  usesStore: true,
  async run(invocation): Promise<number> {
    const store = requireStore(invocation, invocation.loadConfig({}));
    if (store.kind !== "sqlite") {
      throw new CommandError("The store is in PostgreSQL. Copy it with pg_dump.");
    }
    if (!existsSync(databaseFile(store.folder))) {
      throw new CommandError(`There is no store in ${store.folder} to copy. Check \`store\`.`);
    }
    const target = resolve(invocation.operands[0]!);
    if (existsSync(target)) throw new CommandError(`${target} exists already. Name a new file.`);
    try {
      await copyWhole(store.folder, join(Deno.realPathSync(dirname(target)), basename(target)));
    } catch (error) {
      if (error instanceof StoreError) throw error;
      throw new CommandError(`Cannot write ${target}: ${messageOf(error)}. Name another file.`);
    }
    printResult(`Copied the store to ${target}.`);
    return EXIT_OK;
  },
};

/** The copy gets its name only when it is complete. */
async function copyWhole(folder: string, target: string): Promise<void> {
  const partial = `${target}.${crypto.randomUUID().slice(0, 8)}.partial`;
  Deno.writeFileSync(partial, new Uint8Array(), { createNew: true, mode: 0o600 });
  try {
    await copySqlite(folder, partial);
    Deno.renameSync(partial, target);
  } catch (error) {
    Deno.removeSync(partial);
    throw error;
  }
}
