// How a command gets at the store.

import type { Config } from "../config/config.ts";
import { ConfigError } from "../config/problem.ts";
import type { StoreConfig } from "../config/store.ts";
import { prepareFolder } from "../store/folder.ts";
import { Store, type StoreOptions } from "../store/store.ts";
import type { Invocation } from "./command.ts";

/** Longer than the gateway's, because `history` may search much, and no caller waits. */
const STATEMENT_MS = 15_000;

export function requireStore(invocation: Invocation, { store }: Config): StoreConfig {
  if (store) return store;
  const message = "is required by this command. Add `store: data`.";
  throw new ConfigError(invocation.configFile, [{ path: ["store"], message }]);
}

/** Makes the store if there is none yet, and closes it after `work`. */
export async function withStore<T>(
  invocation: Invocation,
  config: Config,
  work: (store: Store) => Promise<T>,
  options?: StoreOptions,
): Promise<T> {
  const place = requireStore(invocation, config);
  if (place.kind === "sqlite") prepareFolder(place.folder);
  const store = Store.of(config, { statementMs: STATEMENT_MS, ...options })!;
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
