// Audit lines for requests that fail before any tool is named, and would leave no other trace.

import { decide } from "../access/decide.ts";
import { findNearMiss } from "../access/near_miss.ts";
import { type Caller, describeProblem, isJsonObject, REVISIONS } from "../model.ts";
import { heldBy, type RequestRefusal, whoIs } from "../observe/audit.ts";
import type { RequestContext } from "./context.ts";

const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
const MAX_QUOTED = 200;
const MAX_REASONS = 3;

type Context = Pick<RequestContext, "server" | "config" | "services" | "address">;
type Trace = Omit<RequestRefusal, "server" | "stage" | "address" | "flood">;

export function traceOrigin(context: Context, origin: string): void {
  record(context, {
    code: "origin",
    reason: `The browser origin ${quote(origin)} is not allowed.`,
    fix: "If it is yours, add it to origins.",
  });
}

/** Looks at a request from a caller who has signed in, before it is answered. */
export function traceRequest(context: RequestContext, caller: Caller, frame: unknown): void {
  const message: unknown = Array.isArray(frame) ? frame[0] : frame;
  if (!isJsonObject(message) || !("id" in message)) return;
  const { method, params } = message;
  const asked = versionAskedFor(context.request, method, isJsonObject(params) ? params : {});
  const { protocol } = context.server;
  const served: readonly unknown[] = protocol ? [protocol] : REVISIONS;
  // With a fixed revision, a handshake settles on that one, and clients mostly accept it.
  const isFine = asked === undefined ||
    (method === "initialize" ? REVISIONS as readonly unknown[] : served).includes(asked);
  if (!isFine) traceVersion(context, caller, asked, served);
  else if (method === "tools/list") traceList(context, caller);
}

function versionAskedFor(
  request: Request,
  method: unknown,
  { protocolVersion, _meta }: Record<string, unknown>,
): string | undefined {
  const inBody = method === "initialize"
    ? protocolVersion
    : isJsonObject(_meta) && _meta[VERSION_KEY];
  return typeof inBody === "string"
    ? inBody
    : request.headers.get("mcp-protocol-version") ?? undefined;
}

function traceVersion(
  context: Context,
  caller: Caller,
  asked: string,
  served: readonly unknown[],
): void {
  const { key, protocol } = context.server;
  record(context, {
    code: "protocol-version",
    ...whoIs(caller),
    reason: `The client asked for MCP ${quote(asked)}, and the server speaks ${served.join(", ")}.`,
    fix: protocol
      ? `If the client does not fall back to that, remove servers.${key}.protocol.`
      : "If the client does not fall back to one of those, update it or flowgate.",
  });
}

function traceList(context: Context, caller: Caller): void {
  const { server, services: { toolbox } } = context;
  if (toolbox.list(server.key, caller, "tool")?.length !== 0) return;
  const entries = toolbox.catalogue.current.servers.get(server.key)?.entries ?? [];
  const denials = new Map(
    entries.filter(({ kind }) => kind === "tool").map((entry) => {
      const decision = decide(server, entry, caller);
      return [decision.reason, decision];
    }),
  );
  const reasons = [...denials.keys()];
  const more = reasons.length > MAX_REASONS ? "; or the like" : "";
  const miss = [...denials.values()].map((denial) => findNearMiss(denial, caller)).find(Boolean);
  record(context, {
    code: "empty-list",
    ...whoIs(caller),
    ...heldBy(caller),
    reason: reasons.length === 0
      ? "The list of tools was empty, because the server has none."
      : `The list of tools was empty. For each tool, ${
        reasons.slice(0, MAX_REASONS).join("; or ")
      }${more}.`,
    hint: miss && describeProblem(miss),
    fix: caller.groupsHint,
  });
}

function record({ server, config, services, address: addressOf }: Context, trace: Trace): void {
  const address = addressOf();
  const source = `request ${server.key} ${trace.sub ?? address}`;
  const flood = services.rates.refusals.take(source, config.limits.failedSignInsPerMinute) > 0;
  services.audit.onRefusal({ server: server.key, stage: "request", ...trace, address, flood });
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, MAX_QUOTED));
}
