/** From a flow's answer to the end of a call, and from there to its audit line. */
import type { Entry } from "../catalogue/entry.ts";
import { type Answer, describeProblem } from "../model.ts";
import type { CallRecord } from "../observe/audit.ts";
import { DID_NOT_RUN } from "../sources/source.ts";
import { type CallOutcome, refused } from "./call.ts";
import { promptResult, resourceResult, toolResult } from "./results.ts";

/** `uri` is what was read, if the entry is a resource. */
export function outcomeOf(
  answer: Exclude<Answer, { as: "ask" }>,
  entry: Entry,
  uri: string,
): CallOutcome {
  if (answer.as === "outdated") return outdated(answer.message);
  if (answer.as === "failure") {
    return { is: "failed", outcome: answer.code, message: answer.message, reason: answer.message };
  }
  if (answer.as === "error") return flowError(answer.message, "it reported an error");
  const result = entry.kind === "tool"
    ? toolResult(entry, answer)
    : entry.kind === "prompt"
    ? promptResult(entry, answer)
    : resourceResult(entry, answer, uri);
  return result ? { is: "done", result, outputSchema: entry.outputSchema } : { is: "not-found" };
}

/**
 * The message is the flow's and may quote arguments, so the audit line gets `reason` in its place.
 */
export function flowError(message: string, reason: string): CallOutcome {
  return { is: "failed", outcome: "error", message, reason };
}

/** `allowedBecause` is the gate's reason for letting the call through. */
export function verdictOf(
  outcome: CallOutcome,
  allowedBecause: string,
): Pick<CallRecord, "decision" | "outcome" | "reason" | "detail" | "hint"> {
  switch (outcome.is) {
    case "refused":
      return {
        decision: "refused",
        outcome: outcome.outcome,
        reason: outcome.reason,
        detail: outcome.detail,
        hint: outcome.hint && describeProblem(outcome.hint),
      };
    case "failed":
      return { decision: "allowed", outcome: outcome.outcome, reason: outcome.reason };
    case "asked":
      return {
        decision: "allowed",
        outcome: "asked",
        reason: `it awaits ${outcome.forApproval ? "approval" : "answers"}`,
      };
    case "not-found":
      return { decision: "allowed", outcome: "error", reason: "the flow found no such resource" };
    case "done":
      return {
        decision: "allowed",
        outcome: outcome.result["isError"] ? "error" : "ok",
        reason: allowedBecause,
      };
  }
}

export function outdated(cause: string): CallOutcome {
  return { ...refused("unavailable", `${cause} ${DID_NOT_RUN}`), outdated: true };
}
