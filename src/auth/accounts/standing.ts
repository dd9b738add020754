// Whether a person may come in at all, and who they are to the gates.

import type { Caller } from "../../model.ts";
import type { Person } from "../../store/people.ts";

/** Every way in asks this: a token, a session, an invitation, a password and a passkey. */
export function whyShutOut(person: Person, now: number): "blocked" | "ended" | undefined {
  if (person.blocked) return "blocked";
  return person.expiresAt !== null && person.expiresAt <= now ? "ended" : undefined;
}

export function callerOf(
  { sub, name, groups }: Pick<Person, "sub" | "name" | "groups">,
  client?: string,
): Caller {
  return { sub, name, client, groups, scopes: "every", claims: { sub, name, groups } };
}
