// Prints the result of `explain` for a terminal.

import { type Caller, describeProblem } from "../model.ts";
import { printable } from "../observe/log.ts";
import type { Explanation, ServerExplanation, Verification } from "./explain.ts";
import type { ToolAccess } from "./tool_access.ts";

/** A longer name pushes its own line along, and no other. */
const MAX_NAME_WIDTH = 32;
const MIN_VERDICT_WIDTH = "held-back".length;

/**
 * For each server: the steps of verification if there is a token, the caller, and a line for each
 * tool.
 */
export function formatExplanation({ servers, problem }: Explanation): string {
  const paragraphs = servers.map(serverLines);
  if (problem) paragraphs.push([`The tools of flows are missing above. ${problem}`]);
  return paragraphs.map((lines) => lines.map(printable).join("\n")).join("\n\n");
}

function serverLines({ server, url, token, refusal, caller, tools }: ServerExplanation): string[] {
  const lines = [`${server}  ${url}`, ...token ? verificationLines(token) : []];
  if (refusal) lines.push(`  FAIL  ${refusal.message}`, `        → ${refusal.fix}`);
  if (!caller) return lines;
  const who = caller.sub === undefined ? "The caller" : `"${caller.sub}"`;
  const client = caller.client === undefined ? "" : `, through the client "${caller.client}",`;
  lines.push(
    `${who}${client} has ${held("groups", caller.groups)} and ${held("scopes", caller.scopes)}.`,
  );
  if (caller.readOnly) lines.push("This access is read-only.");
  const only = caller.chosen ?? caller.tools;
  if (only) lines.push(`This access is limited to [${only.join(", ")}].`);
  const width = tools.reduce(
    (widest, tool) => Math.max(widest, Math.min(nameOf(tool).length, MAX_NAME_WIDTH)),
    0,
  );
  const verdictWidth = tools.reduce(
    (widest, { verdict }) => Math.max(widest, verdict.length),
    MIN_VERDICT_WIDTH,
  );
  const rows = tools.map((tool) =>
    `  ${tool.verdict.padEnd(verdictWidth)}  ${nameOf(tool).padEnd(width)}  ${why(tool)}`
  );
  return [...lines, ...rows.length > 0 ? rows : ["  This server has no tools."]];
}

function verificationLines({ steps, refusal }: Verification): string[] {
  const width = Math.max(0, ...steps.map(({ step }) => step.length));
  const passed = steps.map(({ step, finding }) => `  ok    ${step.padEnd(width)}  ${finding}`);
  if (!refusal) return passed;
  return [
    ...passed,
    `  FAIL  ${refusal.message}`,
    `        → ${refusal.fix}`,
    "The token is refused, so it can use nothing here.",
  ];
}

function nameOf({ kind, name, node }: ToolAccess): string {
  if (name === "") return `(node ${node})`;
  return kind === undefined || kind === "tool" ? name : `${name} (${kind})`;
}

function why({ verdict, reason, lists, conditions, hint, node }: ToolAccess): string {
  if (verdict === "held-back") return `node ${node}: ${reason}`;
  const holdings = new Set(lists.map(({ of, callerHas }) => held(of, callerHas)));
  const met = lists.map(({ name, anyOf }) => `the ${name} [${anyOf.join(", ")}]`);
  return [
    verdict === "allowed" && met.length > 0
      ? `it takes one of ${met.join(" and one of ")}`
      : reason,
    ...holdings.size > 0 ? [`the caller has ${[...holdings].join(" and ")}`] : [],
    ...verdict === "step-up" ? ["it is listed, and a call asks the client to sign in again"] : [],
    ...conditions,
  ].join("; ") + (hint ? `. ${describeProblem(hint)}` : "");
}

function held(of: "groups" | "scopes", names: Caller["scopes"]): string {
  if (names === "every") return "every scope";
  // Quoted where a stray space or comma could be the very reason that a name does not match.
  const shown = names.map((name) => /[\s,]/.test(name) ? JSON.stringify(name) : name);
  return names.length === 0 ? `no ${of}` : `the ${of} [${shown.join(", ")}]`;
}
