// A call that ends while the SDK is still preparing its request.

import { assert, assertEquals } from "assert";
import { mcpServersOf } from "../../../src/config/mcp_servers.ts";
import { Link } from "../../../src/sources/mcp_server/link.ts";
import { OpenCalls } from "../../../src/sources/open_calls.ts";
import { PostClient } from "../../../src/net/post_client.ts";
import { checkedConfig, configFile } from "../../support/config.ts";
import { SteeredServer } from "../../support/mcp_servers.ts";

for (const era of ["2025", "2026"]) {
  Deno.test(`a call is never sent after it was cancelled, in MCP of ${era}`, async () => {
    await using other = new SteeredServer();
    other.fault = (method) =>
      era === "2025" && method === "server/discover"
        ? new Response(null, { status: 400 })
        : undefined;
    const config = checkedConfig(configFile({ mcpServers: { other: { url: other.url } } }));
    const link = new Link(mcpServersOf(config)[0], config);
    const start = (args, signal = new AbortController().signal) => {
      const call = new OpenCalls().open("key", { timeoutSeconds: 20, signal, onNotice() {} });
      return link.callTool(call, { holder: "ada", headers: {} }, other.tools[0], args);
    };
    await start({});

    const { send } = PostClient.prototype;
    const sent = [];
    let leaving;
    PostClient.prototype.send = function (...request) {
      if (request[3]?.includes("tools/call")) {
        sent.push(leaving.signal.aborted ? "late" : "in time");
      }
      return send.apply(this, request);
    };
    try {
      for (let steps = 0; steps < 20; steps++) {
        leaving = new AbortController();
        const sending = start({ steps }, leaving.signal);
        for (let step = 0; step < steps; step++) await undefined;
        leaving.abort();
        await sending;
      }
    } finally {
      PostClient.prototype.send = send;
      link.stop();
    }
    // The steps reach from before the request is sent until after.
    assert(sent.length < 20);
    assertEquals([...new Set(sent)], ["in time"]);
  });
}
