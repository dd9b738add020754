// How a command gets at the store.

import type { Config } from "../config/config.ts";
import { ConfigError } from "../config/problem.ts";
import type { StoreConfig } from "../config/sign_in.ts";
import { prepareFolder } from "../store/folder.ts";
import { Store } from "../store/store.ts";
import type { Directory } from "../auth/accounts/people.ts";
import { EXIT_OK, type Invocation, UsageError } from "./command.ts";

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
): Promise<T> {
  const place = requireStore(invocation, config);
  if (place.kind === "sqlite") prepareFolder(place.folder);
  const store = new Store(place, config.caCertificates);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** Runs one of the actions of `people` and `keys`. */
export async function withDirectory(
  invocation: Invocation,
  work: (directory: Directory) => Promise<void>,
): Promise<number> {
  const config = invocation.loadConfig({});
  await withStore(invocation, config, (store) => work({ store, config, now: Date.now }));
  return EXIT_OK;
}

/** `--days`. Null is for good, and undefined is not given. */
export function daysOf(invocation: Invocation): number | null | undefined {
  const typed = invocation.text("days")?.trim().toLowerCase();
  if (typed === undefined) return undefined;
  if (typed === "forever") return null;
  if (/^\d*\.?\d+$/.test(typed)) return Number(typed);
  throw new UsageError("--days takes a number such as 7 or 0.5, or the word forever.");
}
