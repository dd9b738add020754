// Runs one test on both databases: on SQLite from its own file, and on PostgreSQL from tests/system.

import { Store } from "../../src/store/store.ts";
import { prepareFolder } from "../../src/store/folder.ts";
import { checkedConfig, configFile } from "./config.ts";

export interface TestStore {
  /** The value of the key `store`. */
  place: string;
  /** A connection of the test's own, as a command would have. */
  store: Store;
}

let newDatabase: (() => Promise<string>) | undefined;

/** Makes `storeTest` use PostgreSQL in the test files that are imported after this. */
export function useDatabases(create: () => Promise<string>): void {
  newDatabase = create;
}

/** A test that gets an empty store. Its whole file runs again through on_postgres.ts. */
export function storeTest(
  name: string,
  run: (given: TestStore, t: Deno.TestContext) => Promise<void>,
): void {
  const create = newDatabase;
  Deno.test(`${name} (${create ? "PostgreSQL" : "SQLite"})`, async (t) => {
    const place = create ? await create() : Deno.makeTempDirSync({ prefix: "flowgate-store-" });
    try {
      await using store = openStore(place);
      await run({ place, store }, t);
    } finally {
      if (!create) Deno.removeSync(place, { recursive: true });
    }
  });
}

export function openStore(place: string): Store {
  const { store } = checkedConfig(configFile({ store: place }));
  if (store?.kind === "sqlite") prepareFolder(store.folder);
  return new Store(store!);
}
