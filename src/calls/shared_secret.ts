// The secret from which replicas make the same keys, also after a restart. The database lacks it.

import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import { randomSecret } from "../net/secret.ts";
import type { Store } from "../store/store.ts";
import { ensureStoreKey, storeKeysOf } from "../store/store_keys.ts";

/** The first signs and encrypts. The others are store keys that it replaces. */
export type Secrets = readonly [string, ...string[]];

const NO_SECRET = "No Node-RED has a secret, and there is no storeKey. So only this process can " +
  "take its confirmations, and show the arguments of its jobs. Give every replica the same storeKey.";

const ownSecrets = new WeakMap<LiveCatalogue, string>();

/**
 * The backends' secret, or else the store's keys, or else one that ends with this process. Only a
 * serving gateway gives `store`. Not for use inside a write. Throws `StoreError`.
 */
export async function sharedSecretsOf(
  catalogue: LiveCatalogue,
  store: Store | undefined,
): Promise<Secrets> {
  const { config } = catalogue;
  const shared = backendSecretOf(catalogue);
  if (shared) return [shared];
  const [key, ...older] = store ? storeKeysOf(config) : config.storeKey ?? [];
  if (key) return [key, ...older];
  if (store && config.store?.kind === "sqlite") {
    return [await store.write(() => Promise.resolve(ensureStoreKey(config)))];
  }
  if (store) catalogue.log.once("no-shared-secret", "warn", NO_SECRET);
  return [ownSecretOf(catalogue)];
}

/** For use inside a write, where the key's file can be made at once. */
export async function sharedSecretInWrite(catalogue: LiveCatalogue): Promise<string> {
  if (!backendSecretOf(catalogue) && catalogue.config.store?.kind === "sqlite") {
    return ensureStoreKey(catalogue.config);
  }
  return (await sharedSecretsOf(catalogue, undefined))[0];
}

/** Those that may have encrypted something, also before a Node-RED or a `storeKey` was added. */
export function* knownSecretsOf(catalogue: LiveCatalogue): Generator<string> {
  const shared = backendSecretOf(catalogue);
  if (shared) yield shared;
  yield* storeKeysOf(catalogue.config);
  yield ownSecretOf(catalogue);
}

/** No one backend knows all of it. Empty if none has a secret. */
function backendSecretOf({ backendSources }: LiveCatalogue): string {
  return backendSources.flatMap(({ backend }) => backend.secret ?? []).join(" ");
}

function ownSecretOf(catalogue: LiveCatalogue): string {
  if (!ownSecrets.has(catalogue)) ownSecrets.set(catalogue, randomSecret());
  return ownSecrets.get(catalogue)!;
}
