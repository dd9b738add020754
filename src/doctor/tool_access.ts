/** Where one caller stands with each of a server's tools. The verdicts are the gate's own. */
import { conditionsOf, decide, decideCall, type Decision } from "../access/decide.ts";
import { type AnyOfList, type GatedCaller, isInAny } from "../access/gate.ts";
import { findNearMiss } from "../access/near_miss.ts";
import type { Catalogue } from "../catalogue/catalogue.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { ServerConfig } from "../config/config.ts";
import {
  type Caller,
  describeProblem,
  type Kind,
  type NodeProblem,
  type Problem,
} from "../model.ts";
import { describeLimits, type Usage } from "./limit_report.ts";

export interface ToolAccess {
  readonly name: string;
  /** Absent for a node that is held back. */
  readonly kind?: Kind;
  readonly allowed: boolean;
  readonly verdict: Decision["verdict"] | "unconnected" | "held-back";
  readonly reason: string;
  /** The lists that decide: the first that is not met, or else all of them. */
  readonly lists: readonly DecidingList[];
  /** What a call must still pass: rules and approval, and how its limits stand now. */
  readonly conditions: readonly string[];
  /** A group that the caller nearly has. */
  readonly hint?: Problem | undefined;
  /** The id of its node; absent for a built-in tool. */
  readonly node: string | undefined;
}

export interface DecidingList extends AnyOfList {
  /** The caller's groups or scopes, whichever the list is of. */
  readonly callerHas: Caller["scopes"];
}

interface ExplainedCaller extends GatedCaller {
  /** Without a token, they are not known. */
  readonly claims: Caller["claims"] | undefined;
  whyUnconnected(tool: Entry): Promise<string | undefined>;
}

export async function accessToTools(
  catalogue: Catalogue,
  server: ServerConfig,
  caller: ExplainedCaller,
  usage?: Usage,
): Promise<ToolAccess[]> {
  const served: ToolAccess[] = [];
  for (const tool of catalogue.servers.get(server.key)!.entries) {
    const access = accessToTool(server, tool, caller, usage);
    const reason = access.allowed && await caller.whyUnconnected(tool);
    served.push(
      reason ? { ...access, allowed: false, verdict: "unconnected", reason, lists: [] } : access,
    );
  }
  // A node that names no known server may be the very one that is being looked for.
  const heldBack = catalogue.problems
    .filter((problem) =>
      problem.severity === "held-back" && (problem.server ?? server.key) === server.key
    );
  return [...served, ...heldBack.map(accessToHeldBack)];
}

function accessToTool(
  server: ServerConfig,
  tool: Entry,
  caller: ExplainedCaller,
  usage: Usage | undefined,
): ToolAccess {
  const decision = decide(server, tool, caller);
  const { groups, claims } = caller;
  const isAllowed = decision.verdict === "allowed";
  const refusal = isAllowed && claims ? decideCall(tool, { groups, claims }).refusal : undefined;
  const conditions = conditionsOf(server, tool);
  const unmet = "list" in decision && decision.list ? [decision.list] : [];
  const lists = isAllowed && !refusal ? conditions.flatMap(({ list }) => list ?? []) : unmet;
  const others = conditions.filter(({ list }) => !list).map(({ text, approvers, groups = [] }) =>
    approvers && isInAny(caller, groups) ? `${text} (this caller needs no approval)` : text
  );
  if (usage) others.push(...describeLimits(tool, { groups, claims: claims ?? {} }, usage));
  if (tool.connection) others.push(`it acts with the caller's own connection ${tool.connection}`);
  if (tool.background) others.push("it runs in the background, as a job");
  return {
    name: tool.name,
    kind: tool.kind,
    allowed: isAllowed && !refusal,
    verdict: refusal ? "denied" : decision.verdict,
    reason: refusal ?? decision.reason,
    lists: lists.map((list) => ({ ...list, callerHas: caller[list.of] })),
    conditions: decision.listed && !refusal ? others : [],
    ...decision.verdict === "denied" && { hint: findNearMiss(decision, caller) },
    node: tool.node?.id,
  };
}

function accessToHeldBack(problem: NodeProblem): ToolAccess {
  return {
    name: problem.name,
    allowed: false,
    verdict: "held-back",
    reason: describeProblem(problem),
    lists: [],
    conditions: [],
    node: problem.node?.id,
  };
}
