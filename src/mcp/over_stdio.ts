// Serves one client over a pair of streams.

import type { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { LineTransport } from "./line_transport.ts";
import { MODERN } from "./revisions.ts";
import { createServer } from "./server.ts";
import { type McpContext, watchLists } from "./context.ts";

const LIST_CHANGED = {
  tool: "sendToolListChanged",
  resource: "sendResourceListChanged",
  prompt: "sendPromptListChanged",
} as const;

/**
 * Serves one connection, with or without a handshake, until its input ends and its calls have
 * finished.
 */
export async function serveOverStdio(
  mcp: McpContext,
  input: ReadableStream<Uint8Array>,
  output: WritableStream<Uint8Array>,
): Promise<void> {
  const pin = mcp.server.protocol;
  const transport = new LineTransport(output, mcp.toolbox.catalogue.config.limits);
  let server: Server | undefined;
  const create = ({ era }: { era: string }): Server => {
    const revision = era === "modern" ? MODERN : pin;
    return server = createServer(mcp, {
      revision,
      asks: true,
      streams: true,
      listens: true,
      introduces: true,
    });
  };

  let connection: { close(): Promise<void> };
  if (pin && pin !== MODERN) {
    // serveStdio would offer 2026-07-28 whatever the pin.
    const pinned = connection = create({ era: "legacy" });
    await pinned.connect(transport);
  } else connection = serveStdio(create, { transport, legacy: pin ? "reject" : "serve" });

  const unwatch = watchLists(mcp, (kind) => server?.[LIST_CHANGED[kind]]().catch(() => {}));
  await transport.serve(input);
  unwatch();
  await connection.close();
}
