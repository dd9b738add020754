/** The one place that turns the end of a call into an MCP result or a JSON-RPC error. */
import {
  type CallToolResult,
  type GetPromptResult,
  inputRequired,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  ResourceNotFoundError,
  type Server,
} from "@modelcontextprotocol/server";
import type { Revision } from "../model.ts";
import type { CallOutcome } from "../calls/call.ts";
import { textBlock } from "../calls/results.ts";
import {
  adaptPromptResult,
  adaptToolResult,
  reportsBadArgumentsAsProtocolError,
} from "./revisions.ts";

export function toolReply(
  outcome: CallOutcome,
  revision: Revision,
  server: Server,
): CallToolResult | InputRequiredResult {
  if (outcome.is === "done") {
    return adaptToolResult(
      server.projectCallToolResult(outcome.result as CallToolResult, outcome.outputSchema),
      revision,
    );
  }
  if (outcome.is === "asked" || outcome.is === "not-found") return questionOrError(outcome);
  const isProtocolError = outcome.is === "refused" &&
    (outcome.outcome === "unknown" || outcome.badState ||
      (outcome.outcome === "invalid" && reportsBadArgumentsAsProtocolError(revision)));
  return isProtocolError
    ? questionOrError(outcome)
    : { content: [textBlock(outcome.message)], isError: true };
}

export function promptReply(
  outcome: CallOutcome,
  revision: Revision,
): GetPromptResult | InputRequiredResult {
  return outcome.is === "done"
    ? adaptPromptResult(outcome.result as GetPromptResult, revision)
    : questionOrError(outcome);
}

export function resourceReply(
  outcome: CallOutcome,
  uri: string,
): ReadResourceResult | InputRequiredResult {
  if (outcome.is === "done") return outcome.result as ReadResourceResult;
  const isMissing = outcome.is === "not-found" ||
    (outcome.is === "refused" && outcome.outcome === "unknown");
  if (isMissing) throw new ResourceNotFoundError(uri);
  return questionOrError(outcome);
}

function questionOrError(outcome: Exclude<CallOutcome, { is: "done" }>): InputRequiredResult {
  if (outcome.is === "asked") {
    return inputRequired({ inputRequests: outcome.questions, requestState: outcome.state });
  }
  if (outcome.is === "not-found") {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Not found.");
  }
  const isOurs = outcome.is === "failed" || outcome.outcome === "limit" ||
    outcome.outcome === "unavailable";
  throw new ProtocolError(
    isOurs ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams,
    outcome.message,
  );
}
