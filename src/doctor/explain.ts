/**
 * What one caller may use and why, worked out with the gateway's own verifier, catalogue and gate.
 */
import { ProtectedResource } from "../auth/protected_resource.ts";
import { ProviderPool } from "../auth/verify/provider_pool.ts";
import { catalogueOfFlows } from "../catalogue/catalogue.ts";
import type { Config, ServerConfig } from "../config/config.ts";
import { type Caller, describeProblem, type Problem } from "../model.ts";
import type { Fetch } from "../net/outbound.ts";
import { AdminClient, NodeRedError } from "../sources/node_red/admin_client.ts";
import type { FlowNode } from "../sources/node_red/flows.ts";
import { silentLog } from "./context.ts";
import { accessToTools, type ToolAccess } from "./tool_access.ts";

/** Whom to explain: the holder of a token, or anyone with these groups and scopes. */
export type Subject = { readonly token: string } | Pick<Caller, "groups" | "scopes">;

export interface Explanation {
  /** False if no server takes the token, or if Node-RED could not be read. */
  readonly ok: boolean;
  /** Why the flows' tools are missing, if they are. */
  readonly problem: string | undefined;
  readonly servers: readonly ServerExplanation[];
}

export interface ServerExplanation {
  readonly server: string;
  readonly url: string;
  /** Only where a token was given. */
  readonly token?: Verification;
  /** Absent where the token is refused. */
  readonly caller?: Partial<Pick<Caller, "sub" | "client">> & Pick<Caller, "groups" | "scopes">;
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
  const [{ flows, problem }, identities] = await Promise.all([
    readFlows(config, fetch),
    Promise.all(servers.map((server): Identity | Promise<Identity> => {
      return "token" in subject
        ? verify(subject.token, server, config, providers)
        : { caller: subject };
    })),
  ]);
  const catalogue = catalogueOfFlows(config, flows);
  const explained = servers.map((server, index): ServerExplanation => {
    const { claims, ...identity } = identities[index]!;
    const tools = identity.caller
      ? accessToTools(catalogue, server, { ...identity.caller, claims })
      : [];
    return { server: server.key, url: server.url, ...identity, tools };
  });
  return {
    ok: problem === undefined && explained.some(({ caller }) => caller),
    problem,
    servers: explained,
  };
}

type Identity = Pick<ServerExplanation, "token" | "caller"> & {
  /** Rules may look at them. They are never printed. */
  claims?: Caller["claims"];
};

async function verify(
  token: string,
  server: ServerConfig,
  config: Config,
  providers: ProviderPool,
): Promise<Identity> {
  const options = {
    servers: config.servers,
    ownIssuer: config.publicUrl,
    providers,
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
  const { sub, client, groups, scopes, claims } = outcome.caller;
  return { token: { accepted: true, steps }, caller: { sub, client, groups, scopes }, claims };
}

async function readFlows(
  { nodeRed }: Config,
  fetch: Fetch,
): Promise<{ flows?: FlowNode[]; problem?: string }> {
  try {
    return nodeRed ? await new AdminClient(nodeRed, fetch).readFlows() : {};
  } catch (error) {
    if (error instanceof NodeRedError) return { problem: describeProblem(error) };
    throw error;
  }
}
