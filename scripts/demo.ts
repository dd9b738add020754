/** Starts a real Node-RED with the demo flow and the gateway beside it, makes a few calls, and stays up. */
import { parseArgs } from "node:util";
import demoFlow from "../examples/demo.json" with { type: "json" };
import { messageOf } from "../src/model.ts";
import { randomSecret } from "../src/net/secret.ts";
import { Workspace } from "../tests/support/cli.ts";
import { NodeRed } from "../tests/support/node_red.ts";
import { showCalls } from "./demo/calls.ts";

const { values: flags } = parseArgs({ args: Deno.args, options: { once: { type: "boolean" } } });

const interrupted = Promise.withResolvers<void>();
const signals: Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT"] : ["SIGINT", "SIGTERM", "SIGHUP"];
for (const signal of signals) Deno.addSignalListener(signal, interrupted.resolve);

async function demo(): Promise<void> {
  console.log("Starting Node-RED and flowgate...\n");
  await using nodeRed = new NodeRed({ stock: true });
  await nodeRed.start();

  const debugToken = randomSecret();
  using workspace = new Workspace({
    nodeRed: { url: nodeRed.url, secret: randomSecret() },
    servers: { home: { name: "Demo", auth: { debugToken, debugGroups: ["family"] } } },
  });
  const installed = await workspace.run(["install"]);
  if (installed.code !== 0) throw new Error(installed.stderr);
  await nodeRed.deploy([...demoFlow, ...await nodeRed.flows()]);
  await using gateway = await workspace.serve();

  await showCalls(workspace.mcpUrl(), debugToken);
  if (flags.once) return;

  console.log(`
Node-RED's editor   ${nodeRed.url}
MCP address         ${workspace.mcpUrl()}
Console             ${workspace.internalUrl}

To connect Claude Code:
claude mcp add --transport http demo ${workspace.mcpUrl()} --header "Authorization: Bearer ${debugToken}"

Ctrl-C stops everything. What you change in the editor is not kept.`);
  await Promise.race([interrupted.promise, gateway.exited, nodeRed.process.exited]);
}

try {
  await demo();
  Deno.exit(0);
} catch (error) {
  console.error(`The demo failed: ${messageOf(error)}`);
  Deno.exit(1);
}
