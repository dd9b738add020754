// Who has access, how they sign in, and through which clients. It holds no secret.

import type { Config } from "../../config/config.ts";
import { offeredMethods } from "../../config/sign_in.ts";
import type { Problem } from "../../model.ts";
import { isLoopback } from "../../net/address.ts";
import { listGrants } from "../../store/grants.ts";
import { allPeople, blockedSubs, openInvitations } from "../../store/people.ts";
import { listPasskeys } from "../../store/sessions.ts";
import type { Directory } from "./people.ts";
import { currentPerson, providerOf, whyShutOut } from "./standing.ts";
import { listIdentities } from "../../store/identities.ts";

export interface PersonOverview {
  name: string;
  /** For someone whom `admit` let in, what they call themselves at the provider. */
  displayName: string;
  /** `locked-out` has neither an open invitation nor a way to sign in that works here. */
  status: "active" | "invited" | "locked-out" | "blocked" | "ended";
  /** True for a `sub` that is only known as blocked. */
  outside: boolean;
  groups: readonly string[];
  methods: ("passkey" | "password")[];
  /** The keys of the providers that they sign in at. */
  providers: string[];
  clients: { name: string; id: string; resource: string; usedAt: number | null }[];
  /** The host that their link or passkeys were made for, if it is no longer `publicUrl`'s. */
  formerHost: string | null;
  expiresAt: number | null;
  usedAt: number | null;
}

export function listPeople({ store, config, now }: Directory): Promise<PersonOverview[]> {
  const host = new URL(config.publicUrl).hostname;
  return store.read(async (db) => {
    const passkeys = Map.groupBy(await listPasskeys(db), ({ sub }) => sub);
    const grants = Map.groupBy(await listGrants(db, now()), ({ sub }) => sub);
    const invited = new Set((await openInvitations(db, now())).map(({ sub }) => sub));
    const identities = Map.groupBy(await listIdentities(db), ({ sub }) => sub);
    const people = (await allPeople(db)).map((stored): PersonOverview => {
      const own = identities.get(stored.sub) ?? [];
      const person = currentPerson(stored, own, config.signIn);
      const providers = own.flatMap((identity) => providerOf(identity, config.signIn)?.key ?? []);
      const { sub, groups, expiresAt, usedAt } = person;
      const hosts = passkeys.get(sub)?.map((passkey) => passkey.host) ?? [];
      const has = { passkey: hosts.includes(host), password: person.passwordHash !== null };
      const methods = offeredMethods(config).filter((method) => has[method]);
      const hasLink = invited.has(sub) && person.host === host;
      const wasMadeFor = invited.has(sub) ? person.host : has.passkey ? host : hosts[0] ?? host;
      const canSignIn = methods.length > 0 || providers.length > 0;
      const waiting = hasLink ? "invited" : "locked-out";
      return {
        name: sub,
        displayName: person.name,
        status: whyShutOut(person, now()) ?? (canSignIn ? "active" : waiting),
        outside: false,
        groups,
        methods,
        providers,
        clients: (grants.get(sub) ?? []).map(({ clientName, clientId, resource, usedAt }) => {
          return { name: clientName, id: clientId, resource, usedAt };
        }),
        formerHost: wasMadeFor === host ? null : wasMadeFor,
        // Someone whom `admit` no longer names has ended, but at no known time.
        expiresAt: expiresAt || null,
        usedAt,
      };
    });
    const names = new Set(people.map(({ name }) => name));
    return [...people, ...(await blockedSubs(db)).filter((sub) => !names.has(sub)).map(outsider)];
  });
}

/** Why a link, or a passkey, may not work for the one who gets it. */
export function hostWarnings({ publicUrl }: Config, people: readonly PersonOverview[]): Problem[] {
  const { hostname } = new URL(publicUrl);
  const warnings: Problem[] = [];
  if (isLoopback(hostname)) {
    warnings.push({
      code: "loopback-host",
      message: `publicUrl is ${publicUrl}, so links and sign-in work only on this machine.`,
      fix: "Set it to your https:// address before you invite others: passkeys and connected " +
        "clients do not move to a new address.",
    });
  }
  const moved = people.filter(({ formerHost }) => formerHost !== null);
  for (const [former, affected] of Map.groupBy(moved, ({ formerHost }) => formerHost)) {
    warnings.push({
      code: "changed-host",
      message: `The host of publicUrl has changed from ${former} to ${hostname}, so the links or ` +
        `passkeys of ${affected.map(({ name }) => name).join(", ")} no longer work.`,
      fix: "Change it back, or send each a new link with flowgate people invite NAME.",
    });
  }
  return warnings;
}

function outsider(name: string): PersonOverview {
  const unknown = { formerHost: null, expiresAt: null, usedAt: null };
  return {
    name,
    displayName: name,
    status: "blocked",
    outside: true,
    groups: [],
    methods: [],
    providers: [],
    clients: [],
    ...unknown,
  };
}
