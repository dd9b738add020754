import { assertEquals } from "assert";
import { nodeRedBlock } from "../support/config.ts";
import { COUNT_RUN, runCounter, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { rpc, textOf } from "../support/mcp.ts";
import { startProvider } from "../support/provider.ts";

const server = "home, other";
export const FLOWS = tab(
  tool("whoami", { server }, "msg.payload = msg.mcp.caller; return msg;"),
  tool(
    "restart",
    { server, groups: "admin" },
    `${COUNT_RUN} msg.payload = "Restarted."; return msg;`,
  ),
  tool(
    "write",
    { server, scopes: "notes:write" },
    `${COUNT_RUN} msg.payload = "Written."; return msg;`,
  ),
  runCounter({ server }),
);

export const whoami = async (client) =>
  JSON.parse(textOf(await client.callTool({ name: "whoami" })));
export const namesOf = async (client) =>
  (await client.listTools()).tools.map(({ name }) => name).sort();
export const runsOf = async (client, of) =>
  Number(textOf(await client.callTool({ name: "runs", arguments: { of } })));
export const statusWith = async (url, token) =>
  (await rpc(url, "tools/list", {}, { token })).status;

/** A provider and a gateway with two servers that trust it. */
export async function startSite(nodeRed, providerOptions = {}, auth = {}, access = {}, more = {}) {
  const provider = await startProvider({ scopes: ["notes:write"], ...providerOptions });
  const home = { auth: { issuer: provider.issuer, ...auth }, access };
  let ahead = 0;
  const keys = { nodeRed: nodeRedBlock(nodeRed), servers: { home, other: home }, ...more };
  const gateway = await startGateway(keys, () => Date.now() + ahead);
  return {
    provider,
    gateway,
    url: gateway.mcpUrl(),
    /** Moves the gateway's clock past every token so far. Later tokens last long enough. */
    expireTokens() {
      ahead = (provider.tokenSeconds + 600) * 1000;
      provider.tokenSeconds *= 3;
    },
    async [Symbol.asyncDispose]() {
      await gateway[Symbol.asyncDispose]();
      await provider[Symbol.asyncDispose]();
    },
  };
}

/**
 * Signs in as `family`, calls a flow, is refused another, and refreshes. Gives the caller that
 * the flow saw.
 */
export async function completeFlow({ provider, gateway, url, expireTokens }, connect, wallet) {
  await using client = await connect(url, wallet);
  const asked = wallet.visits[0].searchParams;
  assertEquals(asked.get("code_challenge_method"), "S256");
  assertEquals(asked.get("resource"), url);

  const caller = await whoami(client);
  assertEquals([caller.sub, caller.groups], ["family", ["family"]]);
  assertEquals(await namesOf(client), ["runs", "whoami", "write"]);
  const runs = await runsOf(client, "restart");
  assertEquals((await client.callTool({ name: "restart" })).isError, true);
  assertEquals(await runsOf(client, "restart"), runs);

  const first = wallet.tokens().access_token;
  expireTokens();
  assertEquals(await whoami(client), caller);
  assertEquals(provider.grants, ["authorization_code", "refresh_token"]);
  assertEquals(wallet.visits.length, 1);
  assertEquals(await statusWith(url, first), 401);
  for (const token of [first, wallet.tokens().access_token]) {
    assertEquals(gateway.logged(token.split(".")[2]), []);
  }
  return caller;
}
