import type { JsonObject } from "../../src/model.ts";
import { connect, textOf } from "../../tests/support/mcp.ts";

/** Calls the demo's tools with the official client as someone in the group `family`. Throws if an answer is wrong. */
export async function showCalls(url: string, token: string): Promise<void> {
  await using client = await connect(url, { token });

  const names = (await client.listTools()).tools.map(({ name }) => name);
  console.log(`A caller in the group "family" sees: ${names.join(", ")}`);
  if (!names.includes("add_to_list") || names.includes("clear_list")) throw new Error("the list of tools is wrong");

  async function show(name: string, args: JsonObject, expected: { refused: boolean; text: string }): Promise<void> {
    const result = await client.callTool({ name, arguments: args });
    const refused = result.isError === true;
    console.log(`\n> ${name} ${JSON.stringify(args)}\n  ${refused ? "refused" : "answer"}: ${textOf(result)}`);
    if (refused !== expected.refused || !textOf(result).includes(expected.text)) {
      throw new Error(`${name} should have ${expected.refused ? "been refused" : "answered"} with "${expected.text}"`);
    }
  }

  await show("add_to_list", { item: "oat milk", quantity: 2 }, { refused: false, text: "2 × oat milk" });
  await show("clear_list", {}, { refused: true, text: "[admin]" });
  await show("show_list", {}, { refused: false, text: "oat milk" });
}
