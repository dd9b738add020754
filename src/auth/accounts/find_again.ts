// Finds how the caller of a job stands now, some time after their token was checked.

import type { Config, ServerConfig } from "../../config/config.ts";
import { type Caller, trustedCaller } from "../../model.ts";
import { findGrant } from "../../store/grants.ts";
import { findKey } from "../../store/keys.ts";
import { blockedSubs } from "../../store/people.ts";
import type { Db } from "../../store/tables.ts";
import { TokenRefusal } from "../refusal.ts";
import { holderOfKey } from "./look_up.ts";
import { callerOf, findCurrentPerson, whyShutOut } from "./standing.ts";

/** Undefined if their access has ended. An access token's own hour does not count. */
export async function findAgain(
  db: Db,
  was: Caller,
  server: ServerConfig,
  config: Config,
  now: number,
): Promise<Caller | undefined> {
  const { credential } = was;
  if (credential?.table === "keys") return findKeyAgain(db, credential.id, server, now);
  if (credential) {
    const grant = await findGrant(db, "id", credential.id, now);
    if (!grant || !server.auth.signIn || grant.resource !== server.url) return undefined;
    const person = await findCurrentPerson(db, grant.sub, config.signIn);
    if (!person || whyShutOut(person, now)) return undefined;
    return { ...callerOf(person, grant.clientId), credential };
  }
  if (was.scopes === "every") {
    const { debugToken, debugGroups } = server.auth;
    return debugToken === undefined ? undefined : trustedCaller(was.sub, debugGroups);
  }
  // A provider speaks only through tokens, so the groups are those of the last that was seen.
  return (await blockedSubs(db)).includes(was.sub) ? undefined : was;
}

async function findKeyAgain(
  db: Db,
  hash: string,
  server: ServerConfig,
  now: number,
): Promise<Caller | undefined> {
  const key = await findKey(db, hash);
  try {
    return key && holderOfKey(key, server, now).caller;
  } catch (error) {
    if (!(error instanceof TokenRefusal)) throw error;
  }
}
