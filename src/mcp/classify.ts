/** Asks the SDK which era a message is of, once for each envelope of the two busiest methods. */
import { classifyInboundRequest } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import { isJsonObject } from "../model.ts";

type Kind = ReturnType<typeof classifyInboundRequest>["kind"];

const MAX_KEY_LENGTH = 2_048;

const kinds = new LRUCache<string, Kind>({ max: 64 });

/** `stated` is the header `MCP-Protocol-Version`. */
export function classify(frame: unknown, stated: string | undefined): Kind {
  const key = envelopeOf(frame, stated);
  let kind = key === undefined ? undefined : kinds.get(key);
  if (kind) return kind;
  const header = stated ? { protocolVersionHeader: stated } : {};
  ({ kind } = classifyInboundRequest({ httpMethod: "POST", body: frame, ...header }));
  if (key !== undefined) kinds.set(key, kind);
  return kind;
}

/** All that the SDK looks at in a well-formed request. Undefined for any other message. */
function envelopeOf(frame: unknown, stated: string | undefined): string | undefined {
  if (!isJsonObject(frame) || Object.keys(frame).length !== 4) return undefined;
  const { jsonrpc, id, method, params } = frame;
  const isPlain = jsonrpc === "2.0" && (typeof id === "string" || Number.isSafeInteger(id)) &&
    (method === "tools/call" || method === "tools/list") && isJsonObject(params);
  if (!isPlain) return undefined;
  const key = `${method}\n${stated ?? ""}\n${JSON.stringify(params["_meta"])}`;
  return key.length > MAX_KEY_LENGTH ? undefined : key;
}
