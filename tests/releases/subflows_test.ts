// Flows that hold the subflows of earlier releases. Never edit the files in those releases' folders.
import { assertEquals, assertMatch, assertStringIncludes } from "assert";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { tab } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { holdingTool, runs } from "../support/held_calls.ts";
import { connect } from "../support/link.ts";
import { callTool } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { ROOT } from "../support/process.ts";

/** A release's subflows as copies, followed by these nodes as instances of them. */
function onRelease(release, nodes) {
  const pinned = Deno.readTextFileSync(`${ROOT}tests/releases/${release}/subflows.json`);
  return [
    ...JSON.parse(pinned.replaceAll("flowgate_mcp_", "pinned_mcp_")),
    ...nodes.map((node) => ({ ...node, type: node.type.replace(":flowgate_", ":pinned_") })),
  ];
}

for (const release of ["0.2.0", "0.2.1", "0.3.0"]) {
  Deno.test(`${release}: its subflows are served, also beside newer ones, and upgraded`, async () => {
    const old = holdingTool("old");
    await using nodeRed = await startNodeRed({
      flows: tab(onRelease(release, old), holdingTool("new")),
    });

    // The node that is called first receives the other's calls too.
    for (const names of [["old", "new"], ["new", "old"]]) {
      await using gateway = await startGateway({ nodeRed: nodeRedBlock(nodeRed) });
      const call = async (name, args) =>
        assertEquals((await callTool(gateway.mcpUrl(), name, args)).text, args.id);
      await call(names[0], { id: "first" });
      for (let round = 0; round < 6; round++) {
        await Promise.all(
          names.map((name) => call(name, { id: `${name}${round}`, callback: round === 5 })),
        );
      }
    }

    using workspace = new Workspace({ nodeRed: nodeRedBlock(nodeRed) });
    const ownNodes = async () => (await nodeRed.flows()).filter(({ z }) => z === old[0].z);
    const before = await ownNodes();
    if (release.startsWith("0.2.")) {
    assertStringIncludes((await workspace.run(["doctor"])).stdout, "to version 3 is available");
    }
    assertEquals((await workspace.run(["install"])).code, 0);
    assertStringIncludes((await workspace.run(["doctor"])).stdout, "The subflows are current");
    assertEquals(await ownNodes(), before);
    assertEquals((await workspace.run(["call", "old", '{"id": "after"}'])).stdout, "after\n");
  });
}

Deno.test("an older node that a deploy brings back starts no call that it would get wrong", async (t) => {
  const flows = (old) => tab(old, holdingTool("second"));
  const first = holdingTool("first", { oneAtATime: true });
  await using nodeRed = await startNodeRed();

  for (const [release, tool] of [["0.1.0", "second"], ["0.2.1", "first"]]) {
    await t.step(release, async () => {
      await nodeRed.deploy(flows(first));
      await using link = await connect(nodeRed);
      await nodeRed.deploy(tab(onRelease(release, [...first, ...holdingTool("second")])));
      assertMatch(await link.call(tool, { id: "wrong" }), /^outdated/);
      assertEquals(runs(nodeRed), []);
    });
  }
});
