// Parses JSON-RPC messages, and builds the errors that come before any method runs.

import { type JSONRPCErrorResponse, ProtocolErrorCode } from "@modelcontextprotocol/server";
import { isJsonObject } from "../model.ts";
import { MAX_JSON_DEPTH, nestsTooDeep, parseJson } from "../net/json.ts";

/** The code for an error of the transport, such as a limit. */
export const TRANSPORT_ERROR = -32000;

/** An error for `request`, with its id if it has a usable one. */
export function errorFrame(code: number, message: string, request?: unknown): JSONRPCErrorResponse {
  const id = isJsonObject(request) && "method" in request ? request["id"] : undefined;
  // JSON-RPC wants null where the id is unknown, which the SDK's type does not allow for.
  const known = (typeof id === "string" || typeof id === "number" ? id : null) as string;
  return { jsonrpc: "2.0", id: known, error: { code, message } };
}

/** Parses what a client sent, and refuses it before anything recursive looks at it. */
export function parseFrame(text: string): { frame: unknown } | { error: JSONRPCErrorResponse } {
  const frame = parseJson(text);
  if (frame === undefined) {
    return {
      error: errorFrame(ProtocolErrorCode.ParseError, "Parse error: this is not valid JSON."),
    };
  }
  if (!nestsTooDeep(frame)) return { frame };
  return {
    error: errorFrame(
      ProtocolErrorCode.InvalidRequest,
      `The JSON nests deeper than ${MAX_JSON_DEPTH}.`,
      frame,
    ),
  };
}
