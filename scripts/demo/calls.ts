/**
 * Calls the demo's tools with the official client, and prints each answer. Throws if one is wrong.
 */
import type { Client } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../src/model.ts";
import { textOf } from "../../tests/support/mcp.ts";

export async function showFamily(client: Client): Promise<void> {
  await showTools(client, "family", { mayClear: false });
  await showCall(client, "add_to_list", { item: "oat milk", quantity: 2 }, {
    refused: false,
    text: "2 × oat milk",
  });
  await showCall(client, "add_to_list", { item: "wine" }, { refused: true, text: "[admin]" });
  await showCall(client, "clear_list", {}, { refused: true, text: "[admin]" });
  await showCall(client, "show_list", {}, { refused: false, text: "oat milk" });
}

export async function showAdmin(client: Client): Promise<void> {
  await showTools(client, "admin", { mayClear: true });
  await showCall(client, "add_to_list", { item: "wine" }, { refused: false, text: "1 × wine" });
  await showCall(client, "show_list", {}, { refused: false, text: '"addedBy":"admin"' });
}

async function showTools(
  client: Client,
  group: string,
  { mayClear }: { mayClear: boolean },
): Promise<void> {
  const names = (await client.listTools()).tools.map(({ name }) => name);
  console.log(`\nA caller in the group "${group}" sees: ${names.join(", ")}`);
  if (!names.includes("add_to_list") || names.includes("clear_list") !== mayClear) {
    throw new Error(`the list of tools for ${group} is wrong`);
  }
}

async function showCall(
  client: Client,
  name: string,
  args: JsonObject,
  expected: { refused: boolean; text: string },
): Promise<void> {
  const result = await client.callTool({ name, arguments: args });
  const refused = result.isError === true;
  console.log(
    `\n> ${name} ${JSON.stringify(args)}\n  ${refused ? "refused" : "answer"}: ${textOf(result)}`,
  );
  if (refused !== expected.refused || !textOf(result).includes(expected.text)) {
    throw new Error(
      `${name} should have ${expected.refused ? "been refused" : "answered"} with ` +
        `"${expected.text}"`,
    );
  }
}
