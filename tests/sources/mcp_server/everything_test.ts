// The official server-everything behind the gates, with no Node-RED.

import { assert, assertEquals, assertMatch, assertStringIncludes } from "assert";
import { Workspace } from "../../support/cli.ts";
import { debugAuth } from "../../support/config.ts";
import { STORE_KEY } from "../../support/connections.ts";
import { HOME, startHousehold } from "../../support/household.ts";
import { JobClient } from "../../support/jobs.ts";
import { callTool, connect, toolNames } from "../../support/mcp.ts";
import { startEverything } from "../../support/mcp_servers.ts";
import { freePort } from "../../support/process.ts";
import { storeSuite } from "../../support/store.ts";

const family = { groups: "family" };
const TOOLS = {
  "echo": { ...family, rules: [{ argument: "message", notIn: ["hello"], approvers: ["parents"] }] },
  "get-sum": { groups: "admin" },
  "get-tiny-image": family,
  "get-structured-content": { ...family, readOnly: true },
  "trigger-long-running-operation": family,
  "toggle-simulated-logging": family,
  "simulate-research-query": family,
};

const test = storeSuite("server-everything", async (given, stack) => {
  const port = freePort();
  const shared = { everything: await startEverything(port), port };
  stack.defer(() => shared.everything[Symbol.asyncDispose]());
  const mcpServers = { all: { url: shared.everything.url, prefix: "all_", tools: TOOLS } };
  const keys = {
    mcpServers,
    storeKey: STORE_KEY,
    servers: { home: { ...HOME, builtins: {} } },
    limits: { waitSeconds: 0.2 },
  };
  const home = stack.use(await startHousehold(given, keys));
  const tokenOf = async (name) => ({ token: await home.tokenOf(await home.member(name)) });
  const [ada, bo] = [await tokenOf("ada"), await tokenOf("bo")];
  return Object.assign(shared, { home, mcpServers, url: home.gateway.mcpUrl(), ada, bo });
});

test("only the tools that are named exist, each behind its gates", async ({ url, ada }) => {
  assertEquals(await toolNames(url, ada), [
    "all_echo",
    "all_get-structured-content",
    "all_get-tiny-image",
    "all_toggle-simulated-logging",
    "all_trigger-long-running-operation",
    "get_job",
  ]);
  assertEquals((await callTool(url, "all_echo", { message: "hello" }, ada)).text, "Echo: hello");
  assertStringIncludes(
    (await callTool(url, "all_get-sum", { a: 1, b: 2 }, ada)).text,
    "Access denied",
  );
  assertStringIncludes((await callTool(url, "all_echo", {}, ada)).text, "Invalid arguments");
});

test("a tool that runs only as a task is held back, and import leaves it out", async (shared) => {
  const { home, mcpServers } = shared;
  assertMatch(JSON.stringify(home.gateway.logged("research")), /held back.*only as a task/);
  using workspace = new Workspace({ mcpServers, servers: { home: { auth: debugAuth() } } });
  const { stdout } = await workspace.run(["import", "--mcp", "all"]);
  assertStringIncludes(stdout, "# Left out, as it runs only as a task: simulate-research-query");
});

test("readOnly is the configuration's word, and not the server's", async ({ home, url }) => {
  const { access_token: token } = await home.app().connect(await home.member("cy"), {}, {
    access: "read",
  });
  assertEquals(await toolNames(url, { token }), ["all_get-structured-content"]);
});

test("a rule's approval works as for a flow", async ({ home, url, ada }) => {
  const [client, mum] = [new JobClient(url, ada.token), await home.member("mum", ["parents"])];
  const { id, approvalUrl, status } = await client.call("all_echo", { message: "later" });
  assertEquals(status, "waiting");
  await mum.press(await mum.get(approvalUrl), "Approve");
  assertEquals((await client.outcome(id)).text, "Echo: later");
});

test("images, structured results and progress arrive whole", async ({ url, ada, everything }) => {
  await using direct = await connect(everything.url);
  await using gated = await connect(url, ada);
  const calls = { "get-tiny-image": {}, "get-structured-content": { location: "Chicago" } };
  for (const [name, args] of Object.entries(calls)) {
    const { content, structuredContent } = await direct.callTool({ name, arguments: args });
    const result = await gated.callTool({ name: `all_${name}`, arguments: args });
    assertEquals([result.content, result.structuredContent], [content, structuredContent]);
  }
  const steps = [];
  await gated.callTool(
    { name: "all_trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } },
    { onprogress: ({ progress, total }) => steps.push(`${progress}/${total}`) },
  );
  assertEquals(steps, ["1/3", "2/3", "3/3"]);
});

test("no two callers share a session, and each keeps theirs", async ({ url, ada, bo }) => {
  const sessionOf = async (who) =>
    /session ([\w-]+)/.exec(
      (await callTool(url, "all_toggle-simulated-logging", {}, who)).text,
    )[1];
  const [first, other, again] = [await sessionOf(ada), await sessionOf(bo), await sessionOf(ada)];
  await sessionOf(bo);
  assertEquals([first === again, first === other], [true, false]);
});

test("the commands treat it like any source", async ({ mcpServers }) => {
  const unnamed = { url: mcpServers.all.url };
  using workspace = new Workspace({
    mcpServers: { ...mcpServers, unnamed },
    servers: { home: { auth: debugAuth() } },
    store: "data",
  });
  const run = (line) => workspace.run(line.split(" "));
  assertEquals(
    (await run('call all_get-sum {"a":1,"b":2} --groups admin')).stdout,
    "The sum of 1 and 2 is 3.\n",
  );
  assertMatch((await run("explain --groups family")).stdout, /denied +all_get-sum/);
  assertMatch(
    (await run("doctor")).stdout,
    /all offers \d+ tools, and mcpServers.all names 7.*import --mcp unnamed/s,
  );
  const { stdout } = await run("import --mcp unnamed");
  assertMatch(stdout, /^ {4}tools:\n {6}# Echoes.*\n {6}echo:\n {8}groups: admin\n/m);
  // All that it prints can be served.
  const file = `servers: {home: {}}\nmcpServers:\n  all:\n    url: ${unnamed.url}\n${stdout}`;
  Deno.writeTextFileSync(`${workspace.folder}/flowgate.yaml`, file);
  const explained = (await run("explain --groups admin")).stdout;
  assert(explained.includes("allowed") && !explained.includes("held-back"), explained);
});

test("a server that has restarted is met again, and one that is away says so", async (shared) => {
  const hello = async () =>
    (await callTool(shared.url, "all_echo", { message: "hello" }, shared.ada)).text;
  await shared.everything.child.stop("SIGKILL");
  assertMatch(await hello(), /cannot be reached.*did not run/);
  shared.everything = await startEverything(shared.port);
  assertEquals(await hello(), "Echo: hello");
});
