// The caller that a person or a key in the store would be on one server, for `explain --person`.

import { requireKey } from "../auth/accounts/keys.ts";
import { holderOfKey, shutOut } from "../auth/accounts/look_up.ts";
import { requirePerson } from "../auth/accounts/people.ts";
import { callerOf, findCurrentPerson, whyShutOut } from "../auth/accounts/standing.ts";
import { TokenRefusal } from "../auth/refusal.ts";
import type { ServerConfig } from "../config/config.ts";
import { type Caller, ProblemError } from "../model.ts";
import type { Store } from "../store/store.ts";
import type { SignInConfig } from "../config/sign_in.ts";

/** Throws `TokenRefusal` if they cannot come in there, or `ProblemError` if nobody has the name. */
export async function storedCaller(
  store: Store | undefined,
  name: string,
  server: ServerConfig,
  signIn: SignInConfig,
): Promise<Caller> {
  if (!store) {
    throw new ProblemError("no-person", "There is no store, so nobody in it.", "Check `store`.");
  }
  if (name.startsWith("key:")) {
    return holderOfKey(await store.read((db) => requireKey(db, name)), server, Date.now()).caller;
  }
  const person = await store.read(async (db) => {
    const stored = await requirePerson(db, name);
    return await findCurrentPerson(db, stored.sub, signIn) ?? stored;
  });
  if (!server.auth.signIn) {
    const fix = "Explain one of its provider's tokens instead.";
    throw new TokenRefusal("audience", "This server does not use built-in sign-in.", fix);
  }
  const cause = whyShutOut(person, Date.now());
  if (cause) throw shutOut(person.sub, cause);
  return callerOf(person);
}

/** The `sub` of a caller from the store, unless it is a key. */
export function personOf({ sub }: Pick<Caller, "sub">): string | undefined {
  return sub.startsWith("key:") ? undefined : sub;
}
