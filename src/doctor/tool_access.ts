/** Where one caller stands with each of a server's tools. The verdicts are the gate's own. */
import type { ServerConfig } from "../config/config.ts";
import { decide, type Decision, type Gate, type GatedCaller, gatesOf } from "../access/decide.ts";
import { describeRule } from "../access/rules.ts";
import type { Caller, Kind, Problem, Tool } from "../model.ts";
import type { Catalogue } from "../catalogue/catalogue.ts";

export interface ToolAccess {
  readonly name: string;
  /** Absent for a node that is held back. */
  readonly kind?: Kind;
  readonly allowed: boolean;
  readonly verdict: Decision["verdict"] | "held-back";
  readonly reason: string;
  /** The lists that decide: the first that is not met, or else all of them. */
  readonly lists: readonly DecidingList[];
  /** What a call must still pass: rules on its arguments, and approval. */
  readonly conditions: readonly string[];
  /** The id of its node; absent for a built-in tool. */
  readonly node: string | undefined;
}

export interface DecidingList extends Gate {
  /** The caller's groups or scopes, whichever the list is of. */
  readonly callerHas: Caller["scopes"];
}

export function accessToTools(
  catalogue: Catalogue,
  server: ServerConfig,
  caller: GatedCaller,
): ToolAccess[] {
  const served = catalogue.servers.get(server.key)!.entries.map((tool) =>
    accessToTool(server, tool, caller)
  );
  // A node that names no known server may be the very one that is being looked for.
  const heldBack = catalogue.problems
    .filter((problem) =>
      problem.severity === "held-back" && (problem.server ?? server.key) === server.key
    );
  return [...served, ...heldBack.map(accessToHeldBack)];
}

function accessToTool(server: ServerConfig, tool: Tool, caller: GatedCaller): ToolAccess {
  const decision = decide(server, tool, caller);
  const allowed = decision.verdict === "allowed";
  const gates = "gate" in decision ? [decision.gate] : allowed ? gatesOf(server, tool) : [];
  const conditions = [
    ...tool.rules.map(describeRule),
    ...tool.confirm ? ["the user must approve each call"] : [],
  ];
  return {
    name: tool.name,
    kind: tool.kind,
    allowed,
    verdict: decision.verdict,
    reason: decision.reason,
    lists: gates.map((gate) => ({ ...gate, callerHas: caller[gate.of] })),
    conditions: decision.listed ? conditions : [],
    node: tool.node?.id,
  };
}

function accessToHeldBack({ name, message, node }: Problem): ToolAccess {
  return {
    name,
    allowed: false,
    verdict: "held-back",
    reason: message,
    lists: [],
    conditions: [],
    node: node.id,
  };
}
