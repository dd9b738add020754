// An author's mistake is named wherever they may look: the log, `doctor`, the console and `call`.
import { assertEquals, assertMatch, assertStringIncludes } from "assert";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { toolNames } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";

const MISTAKES = [
  [tool("my tool"), "Its Tool field is not a valid name"],
  [tool("bad_type", { schema: { a: { type: "strng" } } }), "properties.a.type"],
  [[...tool("twin"), ...tool("twin", {}, undefined, "copy")], "Tool field, not its Name"],
  [tool("typo", { schema: { a: { type: "number", maximun: 1 } } }), "maximum"],
  [tool("odd", { schema: { größe: { type: "string" } } }), "refuses the argument name"],
  [[...tool("joined", { groups: "admin ops" }), ...tool("ops", { groups: "ops" })], "as one group"],
  [[{ ...tool("unwired")[0], wires: [] }], "no path to an mcp-out"],
];

Deno.test("an author's mistakes", async (t) => {
  await using nodeRed = await startNodeRed({ flows: tab(...MISTAKES.map(([flow]) => flow)) });
  const keys = { nodeRed: nodeRedBlock(nodeRed) };
  await using gateway = await startGateway(keys);
  using workspace = new Workspace(keys);
  function assertNamesAll(text) {
    for (const [, cause] of MISTAKES) assertStringIncludes(text, cause);
  }

  await t.step("a warning leaves its tool served", async () => {
    assertEquals(await toolNames(gateway.mcpUrl()), ["odd", "typo", "unwired"]);
  });

  await t.step("the log names each, and says what is held back", () => {
    assertNamesAll(gateway.log.map(({ message }) => message).join("\n"));
    const names = gateway.logged("is held back").map(({ message }) => message.split('"')[1]);
    assertEquals(names.sort(), ["bad_type", "my tool", "twin", "twin"]);
  });

  await t.step("doctor and the console name each", async () => {
    assertNamesAll((await workspace.run(["doctor", "--json"])).stdout);
    assertNamesAll(await (await fetch(gateway.internalUrl)).text());
  });

  await t.step("call says why its own tool is held back, and nothing of the others", async () => {
    const { code, stderr } = await workspace.run(["call", "twin"]);
    assertEquals(code, 1);
    assertMatch(stderr, /^twin is held back\.\n.*Tool field, not its Name/);
    const named = MISTAKES.map(([, cause]) => cause).filter((cause) => stderr.includes(cause));
    assertEquals(named, ["Tool field, not its Name"]);
  });
});
