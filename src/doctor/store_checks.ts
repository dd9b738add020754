// Whether the store can be used, and whether the people and keys in it can get at their tools.

import { decide, isOpen } from "../access/decide.ts";
import { type KeyOverview, listKeys } from "../auth/accounts/keys.ts";
import { hostWarnings, listPeople, type PersonOverview } from "../auth/accounts/overview.ts";
import { Vault } from "../auth/connections/vault.ts";
import { KEY_FILE } from "../store/store_keys.ts";
import type { Catalogue } from "../catalogue/catalogue.ts";
import type { ServerCatalogue } from "../catalogue/server_catalogue.ts";
import type { Config } from "../config/config.ts";
import { usesSignIn } from "../config/sign_in.ts";
import { suggestion } from "../config/values.ts";
import { listConnectionRows } from "../store/connections.ts";
import { type HeldGroups, readHeldGroups } from "../store/groups.ts";
import type { Store } from "../store/store.ts";
import { StoreError } from "../store/store_error.ts";
import { existingStore } from "../store/existing.ts";
import type { DoctorContext } from "./context.ts";
import { count, fail, type Finding, found, ok, orElse, someOf, warn } from "../observe/finding.ts";
import { providersOf } from "../config/sign_in_providers.ts";
import { checkApprovals } from "./approval_checks.ts";

interface Contents {
  people: PersonOverview[];
  keys: KeyOverview[];
}

export async function checkStore(
  { config, running }: DoctorContext,
  catalogue: Catalogue,
): Promise<Finding[]> {
  if (!config.store) return [];
  let contents: Contents = { people: [], keys: [] };
  let tokens: Finding[] = [];
  let state = "The store does not exist yet. serve, people and keys each make it.";
  await using opened = running ? undefined : existingStore(config);
  const store = running?.store ?? opened;
  try {
    if (store) {
      const directory = { store, config, now: Date.now };
      contents = { people: await listPeople(directory), keys: await listKeys(directory) };
      tokens = await checkStoreKey(config, store);
      // It changes nothing, but takes the writer's lock.
      await store.write(() => Promise.resolve());
      state = `The store can be used, and holds ${count(contents.keys.length, "key")}.`;
    }
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return [found("fail", "store", error)];
  }
  const servers = catalogue.loaded ? [...catalogue.servers.values()] : undefined;
  return [
    ok("store", state),
    ...tokens,
    ...usesSignIn(config) ? checkPeople(config, contents.people, servers) : [],
    ...contents.keys.flatMap((key) => checkKey(key, servers)),
    ...servers?.flatMap((offered) => checkScopes(offered, contents.keys)) ?? [],
    ...servers?.flatMap((offered) => checkApprovals(catalogue, offered, contents.people)) ?? [],
  ];
}

async function checkStoreKey(config: Config, store: Store): Promise<Finding[]> {
  const rows = await store.read(listConnectionRows);
  if (rows.length === 0) return [];
  const vault = new Vault(store, () => config);
  const lost = (await Promise.all(rows.map((row) => vault.open(row)))).filter((each) => !each);
  const all = count(rows.length, "stored token");
  if (lost.length === 0) return [ok("store-key", `The key fits ${all}.`)];
  const message = `No key fits ${lost.length} of ${all}. Such a connection does not work, and ` +
    "such a provider is not asked about its person again.";
  const fix = `Add the old key to storeKey. With SQLite it may be the old folder's ${KEY_FILE}. ` +
    "If it is lost, have people connect and sign in again.";
  // After a loss, the token of someone who never comes back must not fail every run.
  return [(lost.length === rows.length ? fail : warn)("store-key", message, fix)];
}

/** Undefined if the store cannot be read, which `checkStore` reports. */
export async function findHeldGroups(
  { config, now }: DoctorContext,
): Promise<HeldGroups | undefined> {
  await using store = existingStore(config);
  return await store?.read((db) => readHeldGroups(db, now())).catch(() => undefined);
}

/** `servers` is undefined if the tools are not known. */
function checkPeople(
  config: Config,
  people: readonly PersonOverview[],
  servers: readonly ServerCatalogue[] | undefined,
): Finding[] {
  const warnings = hostWarnings(config, people).map((problem) => {
    const finding = found("warn", "people", problem);
    return problem.code === "loopback-host" ? finding : personal(finding);
  });
  const named = (some: readonly PersonOverview[]): string => someOf(some.map(({ name }) => name));
  const admitted = people.filter(({ status }) => status === "active" || status === "invited");
  const admitting = providersOf(config.signIn).filter(({ admit }) => Object.keys(admit).length > 0);
  if (admitted.length === 0 && admitting.length === 0) {
    const fix = "Invite someone with flowgate people add NAME --groups a,b.";
    warnings.push(warn("people", "Nobody can sign in.", fix));
  }
  const lockedOut = people.filter(({ status, formerHost }) =>
    status === "locked-out" && !formerHost
  );
  if (lockedOut.length > 0) {
    const message = `There is no way to sign in, and no open invitation, for ${named(lockedOut)}.`;
    warnings.push(
      personal(warn("people", message, "Send a new link with flowgate people invite NAME.")),
    );
  }
  const withoutTools = admitted.filter(({ groups }) => {
    return servers?.every((offered) => !offered.server.auth.signIn || !usable(offered, groups)[0]);
  });
  if (withoutTools.length > 0) {
    const message = `No tool is open to ${named(withoutTools)}.`;
    warnings.push(personal(warn("people", message, "flowgate explain --person NAME says why.")));
  }
  const ways = [named(admitted), ...admitting.map(({ key }) => `whoever ${key} admits`)];
  return orElse(warnings, ok("people", `These can sign in: ${ways.filter(Boolean).join("; ")}.`));
}

function checkKey(key: KeyOverview, servers: readonly ServerCatalogue[] | undefined): Finding[] {
  const warning = (text: string): Finding =>
    personal(warn("store", `The key "${key.name}" ${text}`, "Remove it, and add it again."));
  if (key.status === "no-server") {
    return [warning(`is for the server ${key.server}, which is gone.`)];
  }
  const offered = servers?.find(({ server }) => server.key === key.server);
  if (!offered || key.status === "ended") return [];
  const names = usable(offered, key.groups);
  const scopes = [...offered.server.access.scopes, ...offered.scopes];
  return [
    ...(key.tools ?? []).filter((tool) => !names.includes(tool)).map((tool) =>
      warning(`names "${tool}", which is not a tool of its groups.${suggestion(tool, names)}`)
    ),
    ...(key.scopes ?? []).filter((scope) => !scopes.includes(scope)).map((scope) =>
      warning(`has the scope "${scope}", which nothing asks for.${suggestion(scope, scopes)}`)
    ),
  ];
}

function checkScopes(offered: ServerCatalogue, keys: readonly KeyOverview[]): Finding[] {
  const { server, entries } = offered;
  if (!server.auth.signIn && !keys.some((key) => key.server === server.key)) return [];
  const withoutGroups = new Set(usable(offered, []));
  const names = entries.filter((entry) => withoutGroups.has(entry.name) && !isOpen(server, entry))
    .map(({ name }) => name);
  if (names.length === 0) return [];
  const message = `Only scopes guard ${someOf(names)}. Anyone who signs in here can give their ` +
    "app any scope, and a key has every scope unless it was given --scopes.";
  return [{ ...warn("open-tools", message, "Give each its groups."), server: server.key }];
}

function personal(finding: Finding): Finding {
  return { ...finding, isPersonal: true };
}

function usable({ server, entries }: ServerCatalogue, groups: readonly string[]): string[] {
  const caller = { groups, scopes: "every" } as const;
  return entries.filter((entry) => decide(server, entry, caller).verdict === "allowed")
    .map(({ name }) => name);
}
