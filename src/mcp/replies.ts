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
import type { Ending } from "../calls/call.ts";
import { textBlock } from "../calls/results.ts";
import { adaptPromptResult, adaptToolResult, reportsBadArgumentsAsProtocolError } from "./revisions.ts";

export function toolReply(ending: Ending, revision: Revision, server: Server): CallToolResult | InputRequiredResult {
  if (ending.is === "done") {
    return adaptToolResult(
      server.projectCallToolResult(ending.result as CallToolResult, ending.outputSchema),
      revision,
    );
  }
  if (ending.is === "asked" || ending.is === "not-found") return questionOrError(ending);
  const isProtocolError = ending.is === "refused" &&
    (ending.outcome === "unknown" || ending.badState ||
      (ending.outcome === "invalid" && reportsBadArgumentsAsProtocolError(revision)));
  return isProtocolError ? questionOrError(ending) : { content: [textBlock(ending.message)], isError: true };
}

export function promptReply(ending: Ending, revision: Revision): GetPromptResult | InputRequiredResult {
  return ending.is === "done" ? adaptPromptResult(ending.result as GetPromptResult, revision) : questionOrError(ending);
}

export function resourceReply(ending: Ending, uri: string): ReadResourceResult | InputRequiredResult {
  if (ending.is === "done") return ending.result as ReadResourceResult;
  const isMissing = ending.is === "not-found" || (ending.is === "refused" && ending.outcome === "unknown");
  if (isMissing) throw new ResourceNotFoundError(uri);
  return questionOrError(ending);
}

function questionOrError(ending: Exclude<Ending, { is: "done" }>): InputRequiredResult {
  if (ending.is === "asked") return inputRequired({ inputRequests: ending.questions, requestState: ending.state });
  if (ending.is === "not-found") throw new ProtocolError(ProtocolErrorCode.InvalidParams, "Not found.");
  const isOurs = ending.is === "failed" || ending.outcome === "limit" || ending.outcome === "unavailable";
  throw new ProtocolError(isOurs ? ProtocolErrorCode.InternalError : ProtocolErrorCode.InvalidParams, ending.message);
}
