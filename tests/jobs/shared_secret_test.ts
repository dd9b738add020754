// A gateway with no Node-RED has no `nodeRed.secret`. What it seals and signs must outlast it still.

import { assert, assertEquals, assertFalse, assertMatch, assertThrows } from "assert";
import { KEY_FILE } from "../../src/store/store_keys.ts";
import { checkedConfig, configFile } from "../support/config.ts";
import { STORE_KEY } from "../support/connections.ts";
import { startGateway } from "../support/gateway.ts";
import { HOME, startHousehold } from "../support/household.ts";
import { JobClient } from "../support/jobs.ts";
import { MODERN } from "../support/mcp.ts";
import { SteeredServer } from "../support/mcp_servers.ts";
import { freePort } from "../support/process.ts";
import { backUpTo, storeSuite, temporaryFolder } from "../support/store.ts";
import { Visitor } from "../support/visitor.ts";

const ELICITS = { revision: MODERN, capabilities: { elicitation: { form: {} } } };
const NEW_KEY = `new-${STORE_KEY}`;
const NODE_RED = { url: "http://127.0.0.1:9", secret: "s".repeat(32) };

async function pageAt({ url }, { origin, cookies }, path) {
  const visitor = new Visitor(origin, ({ pathname }) => url + pathname);
  for (const cookie of cookies) visitor.cookies.set(...cookie);
  const { status, text } = await visitor.get(path);
  assertEquals(status, 200);
  return text;
}

const test = storeSuite("a gateway with no Node-RED", async (given, stack) => {
  const other = stack.use(new SteeredServer());
  other.tools = ["unlock", "lock"].map((name) => ({ ...other.tools[0], name }));
  other.answer = () => ({ content: [{ type: "text", text: "done" }] });
  const tools = {
    unlock: { groups: "family", approvers: "parents" },
    lock: { groups: "family", confirm: true },
  };
  const isSqlite = !given.place.startsWith("postgres");
  const keys = {
    mcpServers: { other: { url: other.url, pollSeconds: 600, tools } },
    servers: { home: HOME },
    limits: { waitSeconds: 0.1 },
    ...!isSqlite && { storeKey: STORE_KEY },
  };
  const home = stack.use(await startHousehold(given, keys));
  const [kid, mum] = [await home.member("kid"), await home.member("mum", ["parents"])];
  const client = new JobClient(home.gateway.mcpUrl(), await home.tokenOf(kid));
  /** It has only the store and the configuration in common with the first, as after a restart. */
  const another = (changes) =>
    startGateway({ ...keys, store: given.place, publicUrl: home.origin, ...changes });
  return { ...given, isSqlite, other, mum, client, another };
});

test("another process takes a confirmation, once, unless its key is another", async (shared) => {
  const { client, another, other, isSqlite } = shared;
  const inputResponses = { approval: { action: "accept", content: { approve: true } } };
  const ask = async (asker) =>
    (await asker.send("tools/call", { name: "lock" }, ELICITS)).result.requestState;
  const answer = async (at, requestState) =>
    JSON.stringify(
      await at.send("tools/call", { name: "lock", requestState, inputResponses }, ELICITS),
    );
  await using second = await another();
  const state = await ask(client);
  assertMatch(await answer(client.on(second), state), /"done"/);
  assertMatch(await answer(client, state), /has been used/);

  await using rotated = await another({ storeKey: isSqlite ? NEW_KEY : [NEW_KEY, STORE_KEY] });
  assertMatch(await answer(client.on(rotated), await ask(client)), /"done"/);
  assertMatch(await answer(client, await ask(client.on(rotated))), /not for this call/);
  assertEquals(other.calls.length, 2);
});

test("another process shows sealed arguments, which a backup does not hold", async (shared) => {
  const { client, another, mum, place, isSqlite } = shared;
  const { id, approvalUrl } = await client.call("unlock", { pin: "pin-4711" });
  await mum.press(await mum.get(approvalUrl), "Approve");
  assertEquals((await client.outcome(id)).text, "done");
  async function isShownWith(changes) {
    await using gateway = await another(changes);
    return (await pageAt(gateway, mum, approvalUrl)).includes("pin-4711");
  }
  assert(await isShownWith({}));
  assert(await isShownWith({ storeKey: isSqlite ? NEW_KEY : [NEW_KEY, STORE_KEY] }));
  assert(await isShownWith({ nodeRed: { ...NODE_RED, url: `http://127.0.0.1:${freePort()}` } }));

  using folder = temporaryFolder();
  const backup = await Deno.readTextFile(await backUpTo(place, `${folder.path}/backup.db`));
  const key = isSqlite ? (await Deno.readTextFile(`${place}/${KEY_FILE}`)).trim() : STORE_KEY;
  assertFalse(backup.includes("pin-4711") || backup.includes(key));
  if (isSqlite) await Deno.remove(`${place}/${KEY_FILE}`);
  assertFalse(await isShownWith({ storeKey: NEW_KEY }));
});

test("a standing approval is given though the key's file is lost, and shown elsewhere", async (shared) => {
  const { client, another, mum, place, isSqlite } = shared;
  const { id, approvalUrl } = await client.call("unlock", { pin: "pin-0815" });
  if (isSqlite) await Deno.remove(`${place}/${KEY_FILE}`);
  await mum.press(await mum.get(approvalUrl), "Allow for an hour");
  await client.outcome(id);
  await using second = await another();
  assertMatch(
    await pageAt(second, mum, "/account"),
    /Allowed without asking.*pin-0815.*You allow/s,
  );
});

Deno.test("mcpServers on PostgreSQL need a storeKey where no Node-RED has a secret", () => {
  const store = "postgres://me@db.example.com/db";
  const mcpServers = { other: { url: "http://127.0.0.1:9/mcp" } };
  const check = (keys) => checkedConfig(configFile({ store, ...keys }));
  const servers = { home: { ...HOME, httpTools: { power: { route: "GET /power" } } } };
  const onlyHttp = {
    servers,
    publicUrl: "https://mcp.example.com",
    nodeRed: { url: NODE_RED.url },
  };
  for (const keys of [{ mcpServers }, { mcpServers, ...onlyHttp }]) {
    assertThrows(() => check(keys), Error, "no Node-RED has a secret");
    check({ ...keys, storeKey: STORE_KEY });
    check({ ...keys, store: "data" });
  }
  check({ mcpServers, nodeRed: NODE_RED });
  check(onlyHttp);
});
