/**
 * Run once for each release: `deno run --allow-all scripts/pin_store.ts`. It saves a store and a
 * backup that this code wrote, with their test-only secrets, under tests/releases/, for later
 * migrations to be tried on.
 */
import { DatabaseSync } from "node:sqlite";
import { KEY_FILE } from "../src/store/store_keys.ts";
import { VERSION } from "../src/version.ts";
import { ROOT } from "../tests/support/process.ts";
import { backUpTo, openStore, restoreFrom, temporaryFolder } from "../tests/support/store.ts";
import { addApps, addKeys, addPeople, removeAccess } from "./pin_store/access.ts";
import { addConnections } from "./pin_store/connections.ts";
import { addJobs, addResults, addUnsentEvent, addUsage } from "./pin_store/calls.ts";
import { FLOWS, startSite } from "./pin_store/site.ts";

/** Only a backup has its mark. The rest belongs to a request or a sign-in that is under way. */
const MAY_BE_EMPTY = /^(backup_mark|pending|redirects|spent_states)\.|^jobs\.(open_at|run_by)$/;

/** A store that has been moved has two timelines. */
async function makeMovedStore(place: string): Promise<void> {
  using earlier = temporaryFolder();
  {
    await using store = openStore(earlier.path);
    await store.open();
  }
  await restoreFrom(await backUpTo(earlier.path, `${earlier.path}/move.db`), place, true);
}

async function fill(place: string): Promise<object> {
  await using stack = new AsyncDisposableStack();
  const site = await startSite(place, stack);
  await addUsage(site);
  const held = {
    keys: site.keys,
    ...site.held,
    ...await addPeople(site),
    ...await addApps(site),
    ...await addKeys(site),
    ...await addConnections(site),
    ...await addResults(site),
    ...await addJobs(site),
    ...await removeAccess(site, () => backUpTo(place, `${place}/backup.db`)),
    ...await addUnsentEvent(site),
  };
  return { ...held, time: site.home.directory.now(), flows: FLOWS };
}

/** A later migration could lose what is in such a column, and no test would notice. */
function emptyColumns(database: DatabaseSync): string[] {
  const columns = database.prepare(
    `select t.name as "table", c.name as "column"
     from sqlite_schema t, pragma_table_info(t.name) c where t.type = 'table'`,
  ).all();
  return columns.filter(({ table, column }) =>
    !database.prepare(`select 1 from "${table}" where "${column}" is not null`).get()
  ).map(({ table, column }) => `${table}.${column}`);
}

using place = temporaryFolder();
await makeMovedStore(place.path);
const contents = await fill(place.path);

// Not only `backup`, whose copy is marked as one: an upgrade meets the live file.
const database = new DatabaseSync(`${place.path}/flowgate.db`);
database.exec("pragma wal_checkpoint(truncate)");
const empty = emptyColumns(database).filter((column) => !MAY_BE_EMPTY.test(column));
database.close();
if (empty.length > 0) {
  throw new Error(`No row has ${empty.join(", ")}. Add some in scripts/pin_store/.`);
}

const folder = `${ROOT}tests/releases/${VERSION}`;
Deno.mkdirSync(folder, { recursive: true });
Deno.writeTextFileSync(`${folder}/store.json`, `${JSON.stringify(contents, null, 2)}\n`);
for (const file of ["flowgate.db", "backup.db", KEY_FILE]) {
  Deno.copyFileSync(`${place.path}/${file}`, `${folder}/${file}`);
}
