// The route on which `mcp-out` posts an answer.

import type { Limits } from "../config/config.ts";
import { parseJson } from "../net/json.ts";
import { deliver, type OpenCalls } from "../sources/node_red/open_calls.ts";
import { CALLBACK_PATH } from "../sources/node_red/source.ts";
import { tooLarge } from "../sources/source.ts";
import { HttpError, methodNotAllowed } from "./http_error.ts";
import { readBody } from "./request_body.ts";
import { FREE_BYTES } from "../limits/byte_budget.ts";

/**
 * Takes an event from `mcp-out` for a message that lost its reply function. The call's id is the
 * credential.
 */
export async function answerCallback(
  request: Request,
  path: string,
  calls: OpenCalls,
  limits: Limits,
): Promise<Response> {
  if (request.method !== "POST") throw methodNotAllowed("POST");
  const call = calls.get(path.slice(CALLBACK_PATH.length));
  if (!call) throw new HttpError(404, "not_found", "No call with this id is open.");
  const isSmall = Number(request.headers.get("content-length") ?? Infinity) <= FREE_BYTES;
  const endTurn = isSmall ? undefined : await calls.largeAnswers.take();
  try {
    const text = await readBody(request, {
      maxBytes: limits.resultBytes,
      seconds: limits.uploadSeconds,
    });
    deliver(call, parseJson(text), limits.resultBytes);
  } catch (error) {
    if (error instanceof HttpError && error.status === 413) {
      call.end(tooLarge(request.headers.get("content-length") ?? "too many", limits.resultBytes));
    }
    throw error;
  } finally {
    endTurn?.();
  }
  return new Response(null, { status: 204 });
}
