// Every test file that calls `storeTest`, once more on PostgreSQL.

import { readdirSync } from "node:fs";
import { Postgres } from "../support/postgres.ts";
import { ROOT } from "../support/process.ts";
import { useDatabases } from "../support/store.ts";

const database = await Postgres.create();
Deno.test.afterAll(() => database[Symbol.asyncDispose]());
useDatabases(() => database.newDatabase());

const files = readdirSync(`${ROOT}tests`, { recursive: true }).filter((path) => {
  return path.endsWith("_test.ts") &&
    /^\s*storeTest\(/m.test(Deno.readTextFileSync(`${ROOT}tests/${path}`));
});
if (files.length === 0) throw new Error("No test file calls storeTest.");
for (const path of files.sort()) await import(`../${path}`);
