// Runs each service's table: what a call sends to the service, and what the client gets.
import { Buffer } from "node:buffer";
import { assertEquals, assertMatch } from "assert";
import { textOf, toolNames } from "../../support/mcp.ts";
import { flowOf, SERVICES } from "../home.ts";

function assertSent(sent, expected) {
  const fits = (pattern, index) => pattern instanceof RegExp && pattern.test(sent[index]);
  assertEquals(
    sent,
    expected.map((request, index) => fits(request, index) ? sent[index] : request),
  );
}

function assertResult(result, { gets, fails }) {
  const text = textOf(result);
  assertEquals(result.isError === true, fails !== undefined, text);
  if (fails) {
    assertMatch(text, fails);
  } else if (gets instanceof Uint8Array) {
    const data = Buffer.from(gets).toString("base64");
    assertEquals(result.content, [{ type: "image", mimeType: "image/jpeg", data }]);
  } else {
    assertEquals(typeof gets === "string" ? text : JSON.parse(text), gets);
  }
}

export async function checkCases(home, step) {
  for (const { key, cases } of SERVICES) {
    await step(
      `${key} serves every tool on its tab, and each has a case that succeeds`,
      async () => {
        const served = (await toolNames(home.gateway.mcpUrl(key))).toSorted();
        const onTab = flowOf(key).filter(({ type }) => type === "subflow:flowgate_mcp_in").map((
          { name },
        ) => name);
        const tested = new Set(cases.filter(({ fails }) => !fails).map(({ tool }) => tool));
        assertEquals(served, onTab.toSorted());
        assertEquals(served, [...tested].toSorted());
      },
    );

    await using client = await home.connect(key);
    for (const { tool, args = {}, sends, ...outcome } of cases) {
      await step(`${tool} ${JSON.stringify(args)}`, async () => {
        assertResult(await client.callTool({ name: tool, arguments: args }), outcome);
        assertSent(home.standIns[key].sent, sends);
      });
    }
  }
}
