// What must happen to a database before it serves as the store.

import { activateBackup, readMark } from "./backup/activation.ts";
import type { Database } from "./database.ts";
import { migrate, MIGRATIONS, versionOf } from "./migrate.ts";
import { StoreError } from "./store_error.ts";
import type { Db } from "./tables.ts";

/** Asks without the writer's lock. */
export function isReady(database: Database): Promise<boolean> {
  return database.read(async (db) => {
    return await versionOf(db) === MIGRATIONS.length && await readMark(db) === undefined;
  });
}

export async function refuseOlder(db: Db): Promise<void> {
  const version = await versionOf(db);
  if (version === 0 || version === MIGRATIONS.length) return;
  const cause = "it is from an earlier release, and this command does not upgrade it";
  throw new StoreError("store-older", cause);
}

/** Migrates it. If it is a backup that someone has copied into place, it is restored too. */
export async function makeReady(db: Db): Promise<void> {
  await migrate(db);
  await activateBackup(db, { now: Date.now(), isMoved: false });
}
