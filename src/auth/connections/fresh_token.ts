// Reads a connection's token from the store, and refreshes it once however many replicas need it.

import type { ConnectionConfig } from "../../config/connections.ts";
import { pause } from "../../net/time.ts";
import { findConnectionRow, updateConnection } from "../../store/connections.ts";
import type { ConnectionRow } from "../../store/tables.ts";
import { GrantRefused } from "../providers/connector.ts";
import { ProviderError } from "../verify/provider_client.ts";
import {
  findSignInToken,
  type RenewalContext,
  saveRenewed,
  serviceOf,
  takeLease,
} from "./context.ts";
import { TokenClient } from "./token_client.ts";
import type { Contents } from "./vault.ts";

/** Longer than a request to the service may take. After a crash, the others wait this long. */
export const LEASE_MS = 15_000;
const POLL_MS = 100;

/** Why a stored connection must be made again. */
export type Breakage = "refused" | "expired" | "unreadable" | "moved";

export type FreshToken =
  | { readonly is: "ready"; readonly token: string; readonly id: string; readonly until: number }
  | { readonly is: "missing" | "unreachable" | Breakage };

/** Its tokens, or why they cannot be used. It asks no service. */
export async function examine(
  { vault, now }: Pick<RenewalContext, "vault" | "now">,
  connection: ConnectionConfig,
  row: ConnectionRow,
): Promise<Contents | Breakage> {
  const contents = await vault.open(row);
  if (!contents) return "unreadable";
  if (contents.service !== serviceOf(connection)) return "moved";
  if (row.refusedAt !== null) return "refused";
  const { refresh, signIn, expiresAt = Infinity } = contents;
  return !refresh && !signIn && expiresAt <= now() ? "expired" : contents;
}

/** Throws `StoreError`. */
export async function freshToken(
  context: RenewalContext,
  connection: ConnectionConfig,
  sub: string,
): Promise<FreshToken> {
  const { store, now } = context;
  const giveUpAt = performance.now() + LEASE_MS + 1_000;
  do {
    const row = await store.read((db) => findConnectionRow(db, sub, connection.key));
    if (!row) return { is: "missing" };
    const contents = await examine(context, connection, row);
    if (typeof contents === "string") return { is: contents };
    const { signIn, service, renewAt = Infinity } = contents;
    const source = signIn && await findSignInToken(context, sub, signIn.provider, service);
    // An access token is revoked with the sign-in that it came from.
    if (now() < renewAt && source?.id === signIn?.id) return ready(row, contents);
    if (row.leasedUntil <= now() && await takeLease(context, row, LEASE_MS)) {
      const latest = source ? { ...contents, signIn: { ...signIn, id: source.id } } : contents;
      return await renew(context, connection, row, latest, source?.token ?? contents.refresh);
    }
    await pause(POLL_MS);
  } while (performance.now() < giveUpAt);
  return { is: "unreachable" };
}

function ready({ id }: ConnectionRow, { access, renewAt = Infinity }: Contents): FreshToken {
  return { is: "ready", token: access!, id, until: renewAt };
}

async function renew(
  context: RenewalContext,
  { key, oauth }: ConnectionConfig,
  row: ConnectionRow,
  contents: Contents,
  token: string | undefined,
): Promise<FreshToken> {
  const { store, fetch, log, now } = context;
  const { sub, signIn, service, expiresAt = Infinity } = contents;
  try {
    if (!token) throw new GrantRefused("the sign-in that it was made from has ended");
    const tokens = await new TokenClient(oauth!, fetch, now).refresh(token);
    const refresh = signIn ? undefined : tokens.refresh;
    const renewed = { sub, name: key, service, signIn, ...tokens, refresh };
    await saveRenewed(context, row.id, renewed, { leasedUntil: 0, refusedAt: null });
    return ready(row, renewed);
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const refusedAt = error instanceof GrantRefused ? now() : null;
    await store.write((db) => updateConnection(db, { id: row.id }, { leasedUntil: 0, refusedAt }));
    if (refusedAt !== null) {
      const event = "connection.refused";
      log.audit("account", { event, sub, connection: key, reason: error.message });
      return { is: "refused" };
    }
    log.once(`connection ${key}`, "warn", `A token of ${key} was not renewed: ${error.message}.`);
    return now() < expiresAt ? ready(row, contents) : { is: "unreachable" };
  }
}
