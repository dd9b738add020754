/**
 * What one caller may use and why, worked out with the gateway's own verifier, catalogue and gate.
 */

import type { GatedCaller } from "../access/gate.ts";
import { StoreWatch } from "../auth/accounts/store_watch.ts";
import { ProtectedResource } from "../auth/protected_resource.ts";
import { TokenRefusal } from "../auth/refusal.ts";
import { ProviderPool } from "../auth/verify/provider_pool.ts";
import { momentOf } from "../calls/judgement.ts";
import { Catalogue } from "../catalogue/catalogue.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { Config, ServerConfig } from "../config/config.ts";
import { type Caller, describeProblem, isSignedInPerson, type Problem } from "../model.ts";
import type { Fetch } from "../net/outbound.ts";
import { SOURCE_KINDS } from "../sources/kinds.ts";
import { readCounts } from "../store/counts.ts";
import { ownerOf } from "../store/jobs.ts";
import { ifStoreIsAway } from "../store/store_error.ts";
import { existingStore } from "../store/existing.ts";
import { silentLog } from "../observe/log.ts";
import { checkConnection } from "./connection_check.ts";
import { personOf, storedCaller } from "./stored_caller.ts";
import { accessToTools, type ToolAccess } from "./tool_access.ts";

/** The holder of a token, a person or `key:NAME` in the store, or anyone with these groups. */
export type Subject =
  | { readonly token: string }
  | { readonly person: string }
  | Pick<Caller, "groups" | "scopes">;

export interface Explanation {
  /** False if no server takes the token, or if a source could not be read. */
  readonly ok: boolean;
  /** Why its tools are missing, if they are. */
  readonly problem: string | undefined;
  readonly servers: readonly ServerExplanation[];
}

export interface ServerExplanation {
  readonly server: string;
  readonly url: string;
  /** Only where a token was given. */
  readonly token?: Verification;
  /** Why a person or a key cannot come in here. */
  readonly refusal?: Problem;
  /** Absent where they, or the token, are refused. */
  readonly caller?:
    & Partial<Pick<Caller, "sub" | "client">>
    & GatedCaller;
  readonly tools: readonly ToolAccess[];
}

export interface Verification {
  readonly accepted: boolean;
  /** The steps that it passed. */
  readonly steps: readonly { step: string; finding: string }[];
  readonly refusal?: Problem;
}

export async function explainAccess(
  config: Config,
  servers: readonly ServerConfig[],
  subject: Subject,
  fetch: Fetch,
): Promise<Explanation> {
  const providers = new ProviderPool({ fetch, log: silentLog() });
  await using store = "groups" in subject ? undefined : existingStore(config);
  const watch = store && new StoreWatch(store, silentLog(), Date.now);
  await watch?.look();
  const [readings, identities] = await Promise.all([
    Promise.all(SOURCE_KINDS.map((kind) => kind.read(config, fetch))),
    Promise.all(servers.map((server): Identity | Promise<Identity> => {
      if ("person" in subject) {
        return identify(storedCaller(store, subject.person, server, config.signIn));
      }
      return "token" in subject
        ? verify(subject.token, server, config, providers, watch)
        : { caller: subject };
    })),
  ]);
  const catalogue = new Catalogue(config, readings.flatMap(({ sources }) => sources));
  const problem = readings.flatMap(({ problems }) => problems).map(describeProblem).join(" ") ||
    undefined;
  const moment = momentOf(config, Date.now());
  const counts = await Promise.all(identities.map(async ({ caller: { sub } = {}, claims }) => {
    if (sub === undefined || !claims) return undefined;
    const owner = ownerOf({ sub, claims });
    return await store?.read((db) => readCounts(db, { owner }, moment.now)).catch(ifStoreIsAway);
  }));
  const explained = await Promise.all(
    servers.map(async (server, index): Promise<ServerExplanation> => {
      const usage = { ...moment, counts: counts[index] };
      const { claims, person, ...identity } = identities[index]!;
      // Groups alone stand for anyone who has them, connected or not.
      const whyUnconnected = async (tool: Entry): Promise<string | undefined> =>
        "groups" in subject
          ? undefined
          : (await checkConnection(config, store, tool, person))?.reason;
      const caller = identity.caller && { ...identity.caller, claims, whyUnconnected };
      const tools = caller ? await accessToTools(catalogue, server, caller, usage) : [];
      return { server: server.key, url: server.url, ...identity, tools };
    }),
  );
  return {
    ok: problem === undefined && explained.some(({ caller }) => caller),
    problem,
    servers: explained,
  };
}

type Identity = Pick<ServerExplanation, "token" | "refusal" | "caller"> & {
  /** Rules may look at them. They are never printed. */
  claims?: Caller["claims"];
  /** The `sub` whose connections a call would use. */
  person?: string | undefined;
};

async function verify(
  token: string,
  server: ServerConfig,
  config: Config,
  providers: ProviderPool,
  watch: StoreWatch | undefined,
): Promise<Identity> {
  const options = {
    servers: config.servers,
    ownIssuer: config.publicUrl,
    signIn: config.signIn,
    providers,
    watch,
    log: silentLog(),
    toolScopes: () => [],
  };
  const steps: { step: string; finding: string }[] = [];
  const outcome = await new ProtectedResource(server, options)
    .authenticate(token, (step, finding) => steps.push({ step, finding }));
  if ("refusal" in outcome) {
    const { code, message, fix } = outcome.refusal;
    return { token: { accepted: false, steps, refusal: { code, message, fix } } };
  }
  const { caller } = outcome;
  const person = isSignedInPerson(caller) ? caller.sub : undefined;
  return { token: { accepted: true, steps }, ...identityOf(caller), person };
}

async function identify(stored: Promise<Caller>): Promise<Identity> {
  try {
    const caller = await stored;
    return { ...identityOf(caller), person: personOf(caller) };
  } catch (error) {
    if (!(error instanceof TokenRefusal)) throw error;
    const { code, message, fix } = error;
    return { refusal: { code, message, fix } };
  }
}

function identityOf(caller: Caller): Identity {
  const { sub, client, groups, scopes, tools, chosen, readOnly, claims } = caller;
  const bounds = { ...tools && { tools }, ...chosen && { chosen }, ...readOnly && { readOnly } };
  return { caller: { sub, client, groups, scopes, ...bounds }, claims };
}
