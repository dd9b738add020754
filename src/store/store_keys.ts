// The keys that encrypt what the store holds. They are kept outside the database and its backups.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../config/config.ts";
import { messageOf } from "../model.ts";
import { randomSecret } from "../net/secret.ts";
import { StoreError } from "./store_error.ts";

/** In the folder of a SQLite store. */
export const KEY_FILE = "store.key";

/** The first encrypts. The file still decrypts once `storeKey` is set, so setting it loses nothing. */
export function storeKeysOf(config: Config): string[] {
  const own = useFile(config, (file) => readFileSync(file, "utf8").trim());
  return [...config.storeKey ?? [], ...own ? [own] : []];
}

/** Only inside a write, so that two gateways do not each make one. Throws `StoreError`. */
export function ensureStoreKey(config: Config): string {
  if (storeKeysOf(config).length === 0) {
    const options = { mode: 0o600, flush: true };
    useFile(config, (file) => writeFileSync(file, `${randomSecret()}\n`, options));
  }
  const [key] = storeKeysOf(config);
  if (!key) throw new StoreError("store-forbidden", "there is no storeKey");
  return key;
}

function useFile<T>({ store }: Config, use: (file: string) => T): T | undefined {
  try {
    return store?.kind === "sqlite" ? use(join(store.folder, KEY_FILE)) : undefined;
  } catch (error) {
    if ((error as { code?: string }).code === "ENOENT") return undefined;
    throw new StoreError("store-forbidden", `${KEY_FILE} cannot be used: ${messageOf(error)}`);
  }
}
