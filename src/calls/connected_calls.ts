// Gives a call its caller's own token for the tool's connection, and masks it in all that comes back.

import type { Connections } from "../auth/connections/connections.ts";
import type { FreshToken } from "../auth/connections/fresh_token.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import type { Config } from "../config/config.ts";
import { findConnection } from "../config/connections.ts";
import type { Answer, Caller } from "../model.ts";
import { TokenMask } from "../net/masking.ts";
import { decrypt, encrypt } from "../net/encryption.ts";
import { notRun } from "../sources/source.ts";
import { findJobToken, saveJobToken } from "../store/connections.ts";
import type { Store } from "../store/store.ts";
import { StoreError } from "../store/store_error.ts";
import { type Outgoing, sendToSource } from "./attempts.ts";
import { type Refused, refused } from "./call.ts";

/** The caller's token, or why the call cannot run. Throws `StoreError`. */
export async function tokenOrRefusal(
  config: Config,
  connections: Connections | undefined,
  entry: Entry,
  caller: Caller,
): Promise<string | Refused> {
  const fresh = await connections?.tokenFor(caller, entry.connection!);
  return fresh?.is === "ready" ? fresh.token : refuseUnconnected(config, entry, fresh?.is);
}

/** `state` is undefined for a caller who is not a person. */
export function refuseUnconnected(
  config: Config,
  { name: tool, connection: key }: Entry,
  state: Exclude<FreshToken["is"], "ready"> | undefined,
): Refused {
  const name = findConnection(config, key!)?.name ?? key;
  const link = `${config.publicUrl}/account#connections`;
  const refuse = (cause: string, reason: string): Refused =>
    refused("unconnected", `${tool} acts with the user's own ${name} account. ${cause}`, reason);
  switch (state) {
    case undefined:
      return refuse(
        "Only an app that a person has signed in to can use it.",
        `only a person's own sign-in can use the connection ${key}`,
      );
    case "missing":
      return refuse(
        `They have not connected it. Ask them to do that at ${link} and then call again.`,
        `they have not connected ${key}`,
      );
    case "unreachable":
      return refused("unavailable", `${name} did not renew the user's token. Try again shortly.`);
    default:
      return refuse(
        `That connection has stopped working. Ask them to connect it again at ${link} and then ` +
          "call again.",
        `their connection ${key} must be made again (${state})`,
      );
  }
}

/** `sendToSource`, for a tool with or without a connection. */
export function sendAsCaller(
  catalogue: LiveCatalogue,
  connections: Connections | undefined,
  entry: Entry,
  call: Outgoing,
): Promise<Answer> {
  return entry.connection
    ? sendWithToken(catalogue, connections, entry, call)
    : sendToSource(catalogue, entry, call);
}

async function sendWithToken(
  catalogue: LiveCatalogue,
  connections: Connections | undefined,
  entry: Entry,
  call: Outgoing,
): Promise<Answer> {
  let token: string | Refused;
  try {
    token = await tokenOrRefusal(catalogue.config, connections, entry, call.caller);
    if (typeof token !== "string") return notRun("refused", token.message);
    if (call.job) await rememberForJob(connections!.context.store, call.job, token);
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return notRun("unreachable", "The gateway's store cannot be used right now.");
  }
  const mask = new TokenMask(token);
  return mask.answer(
    await sendToSource(catalogue, entry, {
      ...call,
      connection: { name: entry.connection!, token },
      onNotice: (notice) => call.onNotice(mask.notice(notice)),
    }),
  );
}

/**
 * A job may answer at any replica, after its token has been replaced. The key is the secret of its
 * callbacks, which only its flow holds.
 */
async function rememberForJob(
  store: Store,
  { id, secret }: NonNullable<Outgoing["job"]>,
  token: string,
): Promise<void> {
  const sealed = await encrypt("tokens", token, secret);
  await store.write((db) => saveJobToken(db, id, sealed));
}

/** Undefined for a job that was given no token. */
export async function maskOfJob(
  store: Store,
  id: string,
  secret: string,
): Promise<TokenMask | undefined> {
  const sealed = await store.read((db) => findJobToken(db, id));
  const token = sealed && await decrypt<string>("tokens", sealed, secret);
  return token ? new TokenMask(token) : undefined;
}
