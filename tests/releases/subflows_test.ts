// Flows that hold the subflows of 0.2.0. Never edit the files in 0.2.0/.
import { assertEquals, assertStringIncludes } from "assert";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { tab } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { holdingTool } from "../support/held_calls.ts";
import { callTool } from "../support/mcp.ts";
import { SECRET, startNodeRed } from "../support/node_red.ts";
import { ROOT } from "../support/process.ts";

const pinned = Deno.readTextFileSync(`${ROOT}tests/releases/0.2.0/subflows.json`);

Deno.test("0.2.0: its subflows are served, also beside newer ones, and upgraded", async () => {
  const copies = JSON.parse(pinned.replaceAll("flowgate_mcp_", "pinned_mcp_"));
  const old = holdingTool("old").map((node) => {
    return { ...node, type: node.type.replace(":flowgate_", ":pinned_") };
  });
  const flows = tab(copies, old, holdingTool("new"));
  await using nodeRed = await startNodeRed({ flows, env: { FLOWGATE_SECRET: SECRET } });

  // The node that is called first receives the other's calls too.
  for (const names of [["old", "new"], ["new", "old"]]) {
    await using gateway = await startGateway({ nodeRed: nodeRedBlock(nodeRed) });
    for (let round = 0; round < 6; round++) {
      for (const name of names) {
        const args = { id: `${name}${round}`, callback: round === 5 };
        assertEquals((await callTool(gateway.mcpUrl(), name, args)).text, args.id);
      }
    }
  }

  using workspace = new Workspace({ nodeRed: nodeRedBlock(nodeRed) });
  const ownNodes = async () => (await nodeRed.flows()).filter(({ z }) => z === old[0].z);
  const before = await ownNodes();
  assertStringIncludes((await workspace.run(["doctor"])).stdout, "upgrade the subflow mcp-in");
  assertEquals((await workspace.run(["install"])).code, 0);
  assertStringIncludes((await workspace.run(["doctor"])).stdout, "The subflows are current");
  assertEquals(await ownNodes(), before);
});
