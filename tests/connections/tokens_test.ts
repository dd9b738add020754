// Connections of the kind `token`: who gets one, where it must never appear, and `storeKey`.

import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { addKey } from "../../src/auth/accounts/keys.ts";
import { invitePerson, removePerson } from "../../src/auth/accounts/people.ts";
import { dryRun } from "../../src/doctor/dry_run.ts";
import { explainAccess } from "../../src/doctor/explain.ts";
import { formatExplanation } from "../../src/doctor/explain_report.ts";
import { listConnectionRows } from "../../src/store/connections.ts";
import { nodeRedBlock } from "../support/config.ts";
import {
  connectAs,
  CONNECTED_FLOWS,
  pasteToken,
  reversed,
  startConnectedSite,
  STORE_KEY,
} from "../support/connections.ts";
import { ADMIN_TOKEN, ConsoleClient } from "../support/console.ts";
import { acceptInvitation } from "../support/household.ts";
import { JobClient } from "../support/jobs.ts";
import { framed } from "../support/mcp.ts";
import { until } from "../support/process.ts";
import { backUpTo, storeSuite, temporaryFolder } from "../support/store.ts";

const test = storeSuite("token connections", async (given, stack) => {
  const site = await startConnectedSite(given, stack, { internal: { adminToken: ADMIN_TOKEN } });
  const connected = async (name) => {
    const member = await site.member(name, ["family"]);
    const token = `secret/of+${name}=${crypto.randomUUID()}`;
    assertStringIncludes((await pasteToken(member.browser, token)).text, "is connected");
    return { ...member, token };
  };
  const rowsOf = (sub) => given.store.read((db) => listConnectionRows(db, sub));
  const settle = () => Promise.all(site.replicas.map(({ gateway }) => gateway.refresh()));
  return { site, given, connected, rowsOf, settle };
});

const tokenGiven = async (client, tool = "films") => reversed((await client.call(tool)).text);

test("each caller's flow gets their own token, on either replica", async ({ site, connected }) => {
  const [ann, bob] = [await connected("ann"), await connected("bob")];
  for (const { client, token } of [ann, bob, ann]) {
    for (const replica of site.replicas) assertEquals(await tokenGiven(client.on(replica)), token);
  }
  assertEquals(await tokenGiven(ann.client, "plain"), "none");
  await until(
    "the last use",
    async () => /last used/.test((await ann.browser.get("/account")).text),
  );
  assertStringIncludes((await ann.browser.get("/account")).text, "Find films");
});

test("without one, nothing runs or waits, and the model gets the link", async ({ site }) => {
  const { client } = await site.member("cy", ["family"]);
  const runs = await site.flows.runCount();
  for (const tool of ["films", "buy", "leak_later"]) {
    const { text, isError, id } = await client.call(tool);
    assertEquals([isError, id], [true, undefined]);
    assertStringIncludes(text, `${site.home.origin}/account#connections`);
  }
  assertEquals(await site.flows.runCount(), runs);
});

test("a key gets none, even under a person's name", async ({ site, connected }) => {
  await connected("dee");
  const access = { server: { key: "home" }, groups: ["family"], days: null };
  const secret = await addKey(site.home.directory, "dee", access);
  const { text } = await new JobClient(site.replicas[0].mcpUrl(), secret).call("films");
  assertStringIncludes(text, "Only an app that a person has signed in to");
});

test("explain and the forecasts know who lacks one", async ({ site, connected }) => {
  const { config } = site.home.directory;
  const [server] = config.servers;
  const [has, lacks] = [await connected("has"), await site.member("lacks", ["family"])];
  const key = await addKey(site.home.directory, "has", { server, groups: ["family"], days: null });
  const explain = async (subject, given = config) =>
    formatExplanation(await explainAccess(given, [server], subject, fetch));
  const allowed = /allowed +films .*own connection jellyfin/;
  const missing = /unconnected +films +they have not connected jellyfin/;
  const noPerson = /unconnected +films +only a person's own sign-in/;
  const cases = [
    [{ person: "has" }, allowed],
    [{ token: has.client.token }, allowed],
    [{ groups: ["family"], scopes: [] }, allowed],
    [{ person: "lacks" }, missing],
    [{ token: lacks.client.token }, missing],
    [{ person: "lacks" }, /allowed +plain/],
    [{ person: "key:has" }, noPerson],
    [{ token: key }, noPerson],
  ];
  for (const [subject, line] of cases) assertMatch(await explain(subject), line);
  assertMatch(
    await explain({ person: "has" }, { ...config, storeKey: [`other-${STORE_KEY}`] }),
    /unconnected +films .*must be made again/,
  );

  const admin = new ConsoleClient(site.home.gateway.internalUrl, ADMIN_TOKEN);
  const forecasts = [
    ["has", "runs", /It would run/],
    ["lacks", "refused", /would be refused.*have not connected it/],
    ["key:has", "refused", /would be refused.*Only an app that a person/],
  ];
  for (const [caller, verdict, shown] of forecasts) {
    const call = { server, caller, kind: "tool", name: "films", arguments: {} };
    assertEquals((await dryRun(config, call, fetch)).verdict, verdict);
    const form = { action: "foresee", person: caller };
    assertMatch((await admin.post("/tool?name=films", form)).text, shown);
  }
});

test("an approved call has its caller's token, not the approver's", async ({ site, connected }) => {
  const kid = await connected("kid");
  const { browser } = await site.member("mum", ["parents"]);
  await pasteToken(browser, "the-token-of-mum");
  const { id } = await kid.client.call("buy");
  await browser.press(await browser.get(`/approve/${id}`), "Approve");
  assertEquals(reversed((await kid.client.outcome(id)).text), kid.token);
});

test("a token that a flow repeats is in no reply, log, page or backup", async (shared) => {
  const { site, given, connected } = shared;
  const { client, browser, token } = await connected("eve");
  const replies = [];
  for (const as of ["result", "error", "bytes"]) {
    const params = { name: "leak", arguments: { as }, _meta: { progressToken: 1 } };
    const { headers, body } = framed("tools/call", params, {});
    const response = await fetch(client.url, {
      method: "POST",
      headers: {
        ...headers,
        "authorization": `Bearer ${client.token}`,
        "accept": "application/json, text/event-stream",
        "content-type": "application/json",
      },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    assertStringIncludes(text, "using [masked]");
    replies.push(text);
  }
  assertStringIncludes(replies[1], "key=[masked]");
  assertStringIncludes(replies[2], btoa("key [masked]"));

  // The job answers after its token has been replaced.
  const { id } = await client.call("leak_later", { hold: "eve" });
  await until("the job to start", async () => (await site.flows.runsOf(id))[0]);
  await pasteToken(browser, "another-token");
  await site.flows.release("eve");
  assertEquals(JSON.parse((await client.outcome(id)).text), { "[masked]": ["[masked]"] });

  using folder = temporaryFolder();
  const backup = Deno.readTextFileSync(await backUpTo(given.place, `${folder.path}/backup.db`));
  const logs = JSON.stringify(site.replicas.map(({ log }) => log));
  for (const text of [...replies, backup, logs, (await browser.get("/account")).html]) {
    for (const secret of [token.slice(-36), "another-token", STORE_KEY]) {
      assertFalse(text.includes(secret));
    }
  }
});

test("a file is masked before it is kept", async ({ connected }) => {
  const { client, browser } = await connected("pam");
  const { result } = await client.call("export", { as: "bytes" });
  const [path] = /\/account\/files\/[\w-]+/.exec(JSON.stringify(result));
  assertEquals((await browser.get(path)).html, "key [masked]");
});

test("a pasted token loses its spaces and Bearer, and a bad one is refused", async ({ site }) => {
  const { browser, client } = await site.member("fay", ["family"]);
  for (const typed of ["", "short", "two words here", "pässwörd-123"]) {
    const { status, text } = await pasteToken(browser, typed);
    assertEquals([status, text.includes("paste only the token")], [400, true]);
  }
  await pasteToken(browser, " Bearer 0123456789\r\n");
  assertEquals(await tokenGiven(client), "0123456789");
});

test("Disconnect ends it on every replica", async ({ site, connected, settle, rowsOf }) => {
  const { browser, client, token } = await connected("gil");
  const there = client.on(site.replicas[1]);
  assertEquals(await tokenGiven(there), token);
  await browser.press(await browser.get("/account"), "Disconnect Jellyfin");
  await settle();
  assertStringIncludes((await there.call("films")).text, "have not connected it");
  assertEquals(await rowsOf("gil"), []);
});

test("a removal, a reset and the use of a new invitation delete it", async (shared) => {
  const { site: { home }, connected, settle, given } = shared;
  const ways = {
    hal: () => removePerson(home.directory, "hal"),
    ida: () => invitePerson(home.directory, "ida", { reset: true }),
    jon: async () => {
      const { link } = await invitePerson(home.directory, "jon", { reset: false });
      assertEquals((await shared.rowsOf("jon")).length, 1);
      await acceptInvitation(link, home.route);
    },
  };
  for (const [name, end] of Object.entries(ways)) {
    await connected(name);
    const [{ id }] = await shared.rowsOf(name);
    await end();
    await settle();
    const left = (db) => db.selectFrom("connections").select("id").where("id", "=", id).execute();
    assertEquals(await given.store.read(left), []);
  }
});

test("a row that is moved to another person does not work", async ({ site, connected, given }) => {
  await connected("kim");
  const { client } = await site.member("lee", ["family"]);
  await given.store.write((db) =>
    db.updateTable("connections").set({ sub: "lee" }).where("sub", "=", "kim").execute()
  );
  assertStringIncludes((await client.call("films")).text, "has stopped working");
});

test("a wrong storeKey deletes nothing, and a list rotates it", async (shared) => {
  const { site, connected, settle } = shared;
  const { browser, client, token } = await connected("max");
  const next = "the-second-store-key-0123456789abcdef";
  const useKeys = (storeKey) => {
    for (const replica of site.replicas) replica.reload({ storeKey });
    return settle();
  };
  await useKeys(next);
  assertStringIncludes((await client.call("films")).text, "has stopped working");
  assertStringIncludes((await browser.get("/account")).text, "is lost, or has changed");
  assert(site.replicas[0].logged("storeKey is lost or has changed").length > 0);

  for (const keys of [[next, STORE_KEY], next, [STORE_KEY, next], STORE_KEY]) {
    await useKeys(keys);
    assertEquals(await tokenGiven(client), token);
  }
});

test("a tool that names no known connection is held back", ({ site }) => {
  assert(site.replicas[0].logged('Did you mean "jellyfin"?').length > 0);
});

test("a node refuses a call that was checked against another connection", async (shared) => {
  const { site, connected } = shared;
  const { client } = await connected("ned");
  // It does not look at the flows again unless a node tells it to.
  const nodeRed = nodeRedBlock(site.nodeRed, { pollSeconds: 3600 });
  const changed = { in_films: "spotify", in_plain: "spotify" };
  for (const [id, value] of Object.entries(changed)) {
    site.replicas[0].reload({ nodeRed });
    await site.replicas[0].gateway.refresh();
    const field = { name: "connection", type: "str", value };
    await site.nodeRed.deploy(
      CONNECTED_FLOWS.map((node) => node.id === id ? { ...node, env: [...node.env, field] } : node),
    );
    const { text } = await client.call(id.slice(3));
    await site.nodeRed.deploy(CONNECTED_FLOWS);
    assertStringIncludes(text, "own Spotify account");
  }
  site.replicas[0].reload({});
  await shared.settle();
});

test("the console shows who has connected what, and no token", async ({ site, connected }) => {
  const { token } = await connected("oz");
  for (const path of ["people", "people?name=oz"]) {
    const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
    const address = `${site.replicas[0].internalUrl}/${path}`;
    const page = await (await fetch(address, { headers })).text();
    assertStringIncludes(page, "Jellyfin");
    assertFalse(page.includes(token.slice(-36)));
  }
});

test("an approval does not cover another connection", async ({ site, connected }) => {
  const { client, browser } = await connected("teen");
  await connectAs(browser, "ann");
  const parent = await site.member("dad", ["parents"]);
  const { id } = await client.call("buy");
  const page = await parent.browser.get(`/approve/${id}`);
  const deploy = async (flows) => {
    await site.nodeRed.deploy(flows);
    await site.home.settle();
  };
  await deploy(JSON.parse(JSON.stringify(CONNECTED_FLOWS).replaceAll('"jellyfin"', '"spotify"')));
  await parent.browser.press(page, "Approve");
  const { text } = await client.outcome(id);
  await deploy(CONNECTED_FLOWS);
  assertStringIncludes(text, "the tool changed while it waited");
});
