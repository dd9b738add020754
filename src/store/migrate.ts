// Brings a store's tables up to this release.

import { signIn } from "./migrations/001_sign_in.ts";
import { history } from "./migrations/004_history.ts";
import { StoreError } from "./store_error.ts";
import type { Db } from "./tables.ts";
import { jobs } from "./migrations/002_jobs.ts";
import { providers } from "./migrations/003_providers.ts";

/** A migration's number is its place here, from 1. One that has been released never changes. */
export const MIGRATIONS: readonly ((db: Db) => Promise<void>)[] = [
  signIn,
  jobs,
  providers,
  history,
];

/** Asks without the writer's lock. If it cannot tell, `migrate` runs and reports why. */
export function isCurrent(db: Db): Promise<boolean> {
  return versionOf(db).then((version) => version === MIGRATIONS.length, () => false);
}

/** It runs as the only writer, so each migration runs once, and whole or not at all. */
export async function migrate(db: Db): Promise<void> {
  await db.schema.createTable("migrations").ifNotExists()
    .addColumn("number", "integer", (column) => column.primaryKey()).execute();
  const done = await versionOf(db);
  if (done > MIGRATIONS.length) {
    const versions = `its version is ${done}, and this release knows ${MIGRATIONS.length}`;
    throw new StoreError("store-newer", `a newer release of flowgate has changed it (${versions})`);
  }
  for (let number = done + 1; number <= MIGRATIONS.length; number++) {
    await MIGRATIONS[number - 1]!(db);
    await db.insertInto("migrations").values({ number }).execute();
  }
}

async function versionOf(db: Db): Promise<number> {
  return (await db.selectFrom("migrations").select("number").execute()).length;
}
