// Whether a call would be turned away for want of its caller's connection. It asks no service.

import { examine } from "../auth/connections/fresh_token.ts";
import { Vault } from "../auth/connections/vault.ts";
import type { Refused } from "../calls/call.ts";
import { refuseUnconnected } from "../calls/connected_calls.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { Config } from "../config/config.ts";
import { findConnection } from "../config/connections.ts";
import { findConnectionRow } from "../store/connections.ts";
import type { Store } from "../store/store.ts";

/** `person` is a `sub`, or undefined for a key or an outside token. Throws `StoreError`. */
export async function checkConnection(
  config: Config,
  store: Store | undefined,
  tool: Entry,
  person: string | undefined,
): Promise<Refused | undefined> {
  const connection = tool.connection && findConnection(config, tool.connection);
  if (!connection) return undefined;
  if (!store || person === undefined) return refuseUnconnected(config, tool, undefined);
  const row = await store.read((db) => findConnectionRow(db, person, connection.key));
  const context = { vault: new Vault(store, () => config), now: Date.now };
  const found = row ? await examine(context, connection, row) : "missing";
  return typeof found === "string" ? refuseUnconnected(config, tool, found) : undefined;
}
