// What another MCP server's list and results can do beyond its own tools.

import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { parse } from "yaml";
import { Workspace } from "../../support/cli.ts";
import { checkedConfig, configFile, debugAuth } from "../../support/config.ts";
import { startGateway } from "../../support/gateway.ts";
import { callTool, rpc, toolNames } from "../../support/mcp.ts";
import { SteeredServer } from "../../support/mcp_servers.ts";

const SECRET = "a-secret-of-the-other-server";
const keysFor = ({ url }, block = {}, others = {}) => ({
  mcpServers: { other: { url, pollSeconds: 600, tools: { echo: {} }, ...block }, ...others },
  servers: { home: { auth: debugAuth() } },
});
const call = (gateway) =>
  rpc(gateway.mcpUrl(), "tools/call", { name: "echo", _meta: { progressToken: 1 } });

Deno.test("a header that the server repeats reaches no caller and no log", async () => {
  await using other = new SteeredServer();
  other.tools = [{ ...other.tools[0], description: `Uses ${SECRET}.` }];
  await using gateway = await startGateway(
    keysFor(other, { headers: { Authorization: `Bearer ${SECRET}` } }),
  );
  const seen = [(await rpc(gateway.mcpUrl(), "tools/list")).text];
  other.answer = async (_, { mcpReq: { notify, _meta } }) => {
    const params = { ..._meta, progress: 1, message: SECRET };
    await notify({ method: "notifications/progress", params });
    return { content: [{ type: "text", text: `Bearer ${SECRET}` }] };
  };
  seen.push((await call(gateway)).text);
  // The second is cut short in the middle of the secret.
  for (const message of [`Bad token ${SECRET}`, "x".repeat(280) + SECRET]) {
    other.fault = (method, _request, id) =>
      method?.startsWith("tools/")
        ? Response.json({ jsonrpc: "2.0", id, error: { code: -32000, message } })
        : undefined;
    seen.push((await call(gateway)).text);
    await gateway.gateway.refresh();
    seen.push(JSON.stringify(gateway.log));
  }
  for (const text of seen) {
    assertStringIncludes(text, "[masked]");
    assertFalse(text.includes(SECRET.slice(0, 12)), text);
  }
});

Deno.test("a secret in its address is masked too, and the rest is not", async () => {
  await using other = new SteeredServer();
  const url = `${other.url}/${SECRET}?api_key=${"k".repeat(16)}&project=a-project-with-a-long-name`;
  await using gateway = await startGateway(keysFor({ url }));
  other.answer = () => ({ content: [{ type: "text", text: url }] });
  const { content } = (await rpc(gateway.mcpUrl(), "tools/call", { name: "echo" })).body.result;
  assertEquals(
    content[0].text,
    `${new URL(url).origin}[masked]?api_key=[masked]&project=a-project-with-a-long-name`,
  );
});

Deno.test("a key in its address is masked as it was typed, and as the server reads it", async () => {
  await using other = new SteeredServer();
  const keys = ["c2VjcmV0+b2YtdGhl/c2VydmVy==", "c2VjcmV0%2bb2YtdGhl%2fb3RoZXI="];
  const url = `${other.url}?api_key=${keys[0]}&token=${keys[1]}`;
  await using gateway = await startGateway(keysFor({ url }));
  const text = [...keys, ...new URL(url).searchParams.values()].join();
  other.answer = () => ({ content: [{ type: "text", text }] });
  const { content } = (await rpc(gateway.mcpUrl(), "tools/call", { name: "echo" })).body.result;
  assertEquals(content[0].text, "[masked],[masked],[masked],[masked]");
});

Deno.test("a tool that is only for its server's views is kept from the model", async () => {
  await using other = new SteeredServer();
  other.tools = [{ ...other.tools[0], _meta: { ui: { visibility: ["app", "unknown"] } } }];
  const visibilityWith = async (block, others = {}) => {
    await using gateway = await startGateway(keysFor(other, block, others));
    return (await rpc(gateway.mcpUrl(), "tools/list")).body.result.tools[0]._meta?.ui.visibility;
  };
  assertEquals(await visibilityWith({ views: true }), ["app"]);
  assertEquals(await visibilityWith({ views: false }), undefined);
  const second = { url: other.url, views: true };
  assertEquals(await visibilityWith({ views: true }, { second }), []);
});

Deno.test("a result carries no view, and no link to what the gateway serves", async () => {
  await using other = new SteeredServer();
  await using gateway = await startGateway(keysFor(other));
  const link = (uri) => ({ type: "resource_link", name: "it", uri });
  const page = (uri) => ({
    type: "resource",
    resource: { uri, mimeType: "text/html", text: "<p>" },
  });
  const own = [link("https://other.example/a"), page("demo://page")];
  other.answer = () => ({ content: [...own, page("ui://its/page"), link("UI://home/panel")] });
  const { content } = (await rpc(gateway.mcpUrl(), "tools/call", { name: "echo" })).body.result;
  assertEquals(content.slice(0, 2), own);
  assertEquals(content.slice(2).map(({ type }) => type), ["text", "text"]);
});

Deno.test("other tools stay closed to a view that its server has withdrawn", async () => {
  await using other = new SteeredServer();
  await using plain = new SteeredServer();
  const [echo] = other.tools;
  other.tools = [{ ...echo, _meta: { ui: { resourceUri: "ui://its/page" } } }];
  await using gateway = await startGateway(
    keysFor(other, { views: true }, {
      plain: { url: plain.url, prefix: "p_", tools: { echo: {} } },
    }),
  );
  // A client may still be showing it.
  for (const tools of [other.tools, [echo], []]) {
    other.tools = tools;
    await gateway.gateway.refresh();
    const listed = (await rpc(gateway.mcpUrl(), "tools/list")).body.result.tools;
    assertEquals(listed.find(({ name }) => name === "p_echo")._meta?.ui.visibility, ["model"]);
    assertFalse(listed.find(({ name }) => name === "echo")?._meta?.ui.visibility);
  }
});

Deno.test("a huge tool is held back, and many references to one schema are cheap", async () => {
  await using other = new SteeredServer();
  const objectOf = (count, schema) => ({
    type: "object",
    properties: Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}`, schema])),
  });
  const $defs = { part: objectOf(400, { type: "string" }) };
  other.tools = [
    { name: "echo", inputSchema: { ...objectOf(400, { $ref: "#/$defs/part" }), $defs } },
    ...["wordy", "reworded"].map((name) => ({
      ...other.tools[0],
      name,
      description: "x".repeat(2e5),
    })),
  ];
  const tools = { echo: {}, wordy: {}, reworded: { description: "Repeats." } };
  await using gateway = await startGateway(keysFor(other, { tools }));
  assertEquals(await toolNames(gateway.mcpUrl()), ["echo", "reworded"]);
  assertMatch(JSON.stringify(gateway.logged("wordy")), /held back.*100000/);
});

Deno.test("import --mcp prints a block that loads, whatever the server offers", async () => {
  await using other = new SteeredServer();
  const names = ["echo", "a: b", "c\nd", "e\u202ef", "#g", "${HOME}"];
  other.tools = names.map((name) => ({
    ...other.tools[0],
    name,
    description: "A\rb: ${X}\u2028c",
  }));
  const properties = { a: { type: "object", "x-mcp-header": "not valid" } };
  other.tools.push({ name: "h\u001b[2J", inputSchema: { type: "object", properties } });
  using workspace = new Workspace(keysFor(other));
  const { stdout, stderr } = await workspace.run(["import", "--mcp", "other"]);
  assert(!/[^\n -~]/.test(stdout + stderr), stdout + stderr);
  assertEquals(Object.keys(parse(stdout).tools), ["echo", "#g", "${HOME}"]);
  checkedConfig(configFile(keysFor(other, parse(stdout))));

  // Standard output is also the channel of `flowgate stdio`.
  const result = { supportedVersions: ["2026-07-28"], capabilities: {}, resultType: "complete" };
  other.fault = (method, _request, id) =>
    method === "server/discover"
      ? Response.json({
        jsonrpc: "2.0",
        id,
        result: { ...result, ttlMs: 0, cacheScope: "private" },
      })
      : undefined;
  assertEquals(parse((await workspace.run(["import", "--mcp", "other"])).stdout), { tools: null });
});

Deno.test("an argument that its server wants as a header goes as one too", async () => {
  await using other = new SteeredServer();
  const properties = { room: { type: "string", "x-mcp-header": "Room" } };
  other.tools = [{ name: "echo", inputSchema: { type: "object", properties } }];
  await using gateway = await startGateway(keysFor(other));
  await callTool(gateway.mcpUrl(), "echo", { room: "hall" });
  assertEquals(other.calls.map(({ headers }) => headers.get("mcp-param-room")), ["hall"]);
});

for (const era of ["2025", "2026"]) {
  Deno.test(`a malformed result is not passed on, in MCP of ${era}`, async () => {
    await using other = new SteeredServer();
    const result = { resultType: "complete", content: [{ type: "image", text: "odd" }] };
    other.fault = (method, _request, id) => {
      if (method === "tools/call") return Response.json({ jsonrpc: "2.0", id, result });
      if (method === "server/discover" && era === "2025") {
        return new Response(null, { status: 400 });
      }
    };
    await using gateway = await startGateway(keysFor(other));
    assertMatch((await callTool(gateway.mcpUrl(), "echo")).text, /Invalid result.*may have run/s);
  });
}
