// Turns what another MCP server returns into an answer, less what would pass for the gateway's own.

import type {
  CallToolResult,
  ContentBlock,
  ReadResourceResult,
} from "@modelcontextprotocol/client";
import type { Answer } from "../../model.ts";

/** Some hosts run a `ui://` resource in a result as a view. */
const GATEWAY_URI = /^\s*(ui|flowgate):/i;
/** They would pass for the gateway's own word. */
const RESERVED_META = /^(flowgate\/|io\.modelcontextprotocol\/|ui(\/|$))/;

export function toolAnswer({ content, structuredContent, isError, _meta }: CallToolResult): Answer {
  const own = Object.entries(_meta ?? {}).filter(([key]) => !RESERVED_META.test(key));
  const meta = own.length > 0 ? { _meta: Object.fromEntries(own) } : {};
  const blocks = content.map(withoutGatewayUri);
  return { as: "whole", result: { content: blocks, structuredContent, isError, ...meta } };
}

function withoutGatewayUri(block: ContentBlock): ContentBlock {
  const { uri = "" } = block.type === "resource"
    ? block.resource
    : block.type === "resource_link"
    ? block
    : {};
  if (!GATEWAY_URI.test(uri)) return block;
  return {
    type: "text",
    text: "A resource was left out: its address is not that server's to use.",
  };
}

/** The view goes out under the gateway's address for it. */
export function viewAnswer({ contents }: ReadResourceResult, uri: string): Answer {
  return { as: "whole", result: { contents: contents.map((content) => ({ ...content, uri })) } };
}
