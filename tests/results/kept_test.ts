// Long results and files, from a real Node-RED, on two replicas.

import { assert, assertEquals, assertMatch } from "assert";
import { Buffer } from "node:buffer";
import { parse as parseDisposition } from "content-disposition";
import { addKey } from "../../src/auth/accounts/keys.ts";
import { removePerson, setAccess } from "../../src/auth/accounts/people.ts";
import { configWarnings } from "../../src/config/warnings.ts";
import { DAY_MS, HOUR_MS } from "../../src/net/time.ts";
import { insertKept } from "../../src/store/kept.ts";
import { sweep } from "../../src/store/sweep.ts";
import { checkedConfig, debugAuth } from "../support/config.ts";
import { ADMIN_TOKEN, ConsoleClient } from "../support/console.ts";
import { tab, tool } from "../support/flows.ts";
import { HOME, PASSWORD } from "../support/household.ts";
import { JobClient, startJobSite, TAKES_TASKS } from "../support/jobs.ts";
import { until } from "../support/process.ts";
import { fileTool, httpFlow, READINGS } from "../support/results.ts";
import { backUpTo, storeTest, temporaryFolder } from "../support/store.ts";

const FLOWS = tab(
  tool("readings", { groups: "staff" }, READINGS),
  tool("slow_readings", { background: true }, READINGS),
  tool(
    "typed",
    { outputSchema: { type: "object" } },
    'msg.payload = { a: "x".repeat(9000) }; return msg;',
  ),
  tool(
    "doubled",
    {},
    'msg.mcpResult = { structuredContent: { a: "x".repeat(msg.payload.length) } }; return msg;',
  ),
  fileTool("report", { groups: "staff" }),
  fileTool("slow_report", { background: true }),
  httpFlow("/log", 'msg.payload = "a line\\n".repeat(1000); return msg;'),
  httpFlow(
    "/export",
    'msg.payload = "a,b"; msg.headers = { "content-type": "text/csv", ' +
      '"content-disposition": "attachment; filename=export.csv" }; return msg;',
  ),
);
const httpTools = {
  log: { route: "GET /log" },
  export: { route: "GET /export", file: true },
  export_text: { route: "GET /export" },
  log_file: { route: "GET /log", file: true },
};
const KEYS = {
  internal: { adminToken: ADMIN_TOKEN },
  servers: {
    home: { ...HOME, pageCharacters: 5000, httpTools },
    plain: { ...HOME, httpTools },
  },
  limits: { waitSeconds: 20, keptBytesPerCaller: 1_000_000, keptBytes: 2_500_000 },
};

const idOf = ({ result }) => result._meta["flowgate/result"].id;
const linkOf = ({ result }) => result.content.find(({ type }) => type === "resource_link");

storeTest("long results and files", async (store, t) => {
  const everywhere = FLOWS.map((node) =>
    node.id.startsWith("in_")
      ? { ...node, env: [...node.env, { name: "server", type: "str", value: "home" }] }
      : node
  );
  await using site = await startJobSite(store, everywhere, KEYS);
  const { home, replicas } = site;
  const ada = await site.member("ada", ["family", "staff"]);
  const bob = await site.member("bob", ["family", "staff"]);
  const { client } = ada;
  const elsewhere = client.on(replicas[1]);
  const setGroups = (...groups) =>
    setAccess(home.directory, "ada", { groups }).then(() => home.settle());
  const read = (id, more = {}, by = client) => by.call("read_result", { id, ...more });
  const count = async (table) =>
    (await store.store.read((db) => db.selectFrom(table).selectAll().execute())).length;

  async function download(uri, token = client.token, replica = replicas[0]) {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(replica.url + new URL(uri).pathname, { headers });
    return {
      status: response.status,
      headers: response.headers,
      bytes: Buffer.from(await response.arrayBuffer()),
    };
  }

  async function joined(first) {
    const { id, pages } = first.result._meta["flowgate/result"];
    let text = first.result.content[0].text;
    for (let page = 2; page <= pages; page++) {
      text += (await read(id, { page }, elsewhere)).result.content[0].text;
    }
    return text;
  }

  await t.step("a short result, and one with an outputSchema, are whole", async () => {
    assertEquals(JSON.parse((await client.call("readings", { rows: 3 })).text).length, 3);
    assertEquals(JSON.parse((await client.call("typed")).text).a.length, 9000);
    assertEquals(await count("kept"), 0);
  });

  await t.step("the model is told that it has a part, and how to get the rest", async () => {
    const first = await client.call("readings");
    const note = first.result.content[1].text;
    assertMatch(note, /only a part of the result of readings: page 1 of 7, rows 1 to \d+ of 500/);
    assert(note.includes(`call read_result with {"id":"${idOf(first)}","page":2}`));
    assertMatch(
      (await read(idOf(first), { page: 7 })).text,
      /to 500 of 500.*\nThis is the last page/,
    );
    assertMatch((await read(idOf(first), { page: 8 })).text, /no page 8. The last is 7/);
  });

  await t.step("another replica gives the pages of a call, a job and an HTTP tool", async () => {
    for (const name of ["readings", "slow_readings"]) {
      assertEquals(JSON.parse(await joined(await client.call(name))).length, 500);
    }
    assertEquals(await joined(await client.call("log")), "a line\n".repeat(1000));
  });

  await t.step("a page does not come with all of its text as structuredContent", async () => {
    const short = await client.call("doubled", { length: 1 });
    assertEquals(short.result.structuredContent, { a: "x" });
    const long = await client.call("doubled", { length: 9000 });
    assert(!("structuredContent" in long.result));
    assertEquals(JSON.parse(await joined(long)).a.length, 9000);
  });

  await t.step("a job's result is kept once, however it is fetched", async () => {
    const { result: { taskId } } = await client.send(
      "tools/call",
      { name: "slow_readings" },
      TAKES_TASKS,
    );
    const task = await until(
      "its end",
      async () => (await client.task("tasks/get", taskId)).result.result,
    );
    assertEquals(idOf(await elsewhere.get(taskId)), idOf({ result: task }));
  });

  await t.step("find searches all of it, and its matches have pages", async () => {
    const id = idOf(await client.call("readings"));
    const one = await read(id, { find: "t08:19" });
    assertMatch(one.text, /^500: \{"time":"2026-01-01T08:19.*is in 1 of the 500 rows/s);
    assertMatch((await read(id, { find: "cellar" })).text, /is in none of the 500 rows/);
    assertMatch(
      (await read(id, { find: "kitchen", page: 2 })).text,
      /only page 2 of \d+ of the matches/,
    );
  });

  await t.step("read_result is listed only where results are cut", async () => {
    const plain = new JobClient(
      home.gateway.mcpUrl("plain"),
      await home.tokenOf(ada.browser, "plain"),
    );
    const lists = async (by) =>
      (await by.send("tools/list", {})).result.tools.some(({ name }) => name === "read_result");
    assertEquals([await lists(client), await lists(plain)], [true, false]);
    assertEquals((await plain.call("log")).text.length, 7000);
    const { uri } = linkOf(await client.call("export"));
    assertEquals((await download(uri, plain.token)).status, 401);
  });

  await t.step("a file is had by token, by sign-in and as a resource, on any replica", async () => {
    const expected = Buffer.alloc(250_000, "0123456789\xff", "latin1");
    for (const name of ["report", "slow_report"]) {
      const reply = await client.call(name, { name: "/data/May.pdf", bytes: expected.length });
      const { uri, ...link } = linkOf(reply);
      assertEquals(link, {
        type: "resource_link",
        name: "May.pdf",
        mimeType: "application/pdf",
        size: 250_000,
      });
      assert(reply.result.content[0].text.endsWith(`signed in: ${uri}`));
      assert((await download(uri, client.token, replicas[1])).bytes.equals(expected));
      assertEquals((await ada.browser.get(uri)).status, 200);
      const { contents } = (await elsewhere.send("resources/read", { uri })).result;
      assert(contents[0].blob === expected.toString("base64"));
    }
  });

  await t.step("an HTTP tool gives a file only if it is set to", async () => {
    assertEquals((await client.call("export_text")).text, "a,b");
    assertEquals(linkOf(await client.call("log_file")).name, "log_file");
    const { uri, name } = linkOf(await client.call("export"));
    assertEquals([name, String((await download(uri)).bytes)], ["export.csv", "a,b"]);
  });

  await t.step("a file without a type of its own gets that of its name", async () => {
    const office = "application/vnd.openxmlformats-officedocument";
    const cases = [
      [{ name: "Costs.XLSX" }, `${office}.spreadsheetml.sheet`],
      [{ name: "a.docx" }, `${office}.wordprocessingml.document`],
      [{ name: "a.xlsx", type: "application/octet-stream" }, `${office}.spreadsheetml.sheet`],
      [{ name: "a.xlsx", type: "application/zip" }, "application/zip"],
      [{ name: "a.unknown", type: "application/octet-stream" }, "application/octet-stream"],
    ];
    for (const [file, type] of cases) {
      const { uri, mimeType } = linkOf(await client.call("report", { ...file, text: "PK" }));
      assertEquals([mimeType, (await download(uri)).headers.get("content-type")], [type, type]);
    }
  });

  await t.step("a file may be empty, and must have a payload", async () => {
    const { status, bytes } = await download(linkOf(await client.call("report", { text: "" })).uri);
    assertEquals([status, bytes.length], [200, 0]);
    assertMatch((await client.call("report")).text, /no msg.payload for its file/);
  });

  await t.step("Try gives the file that it made, as bytes that no browser runs", async () => {
    const admin = new ConsoleClient(replicas[0].internalUrl, ADMIN_TOKEN);
    const { source } = await admin.post("/tool?server=home&name=export", { action: "run" });
    assertMatch(
      source,
      /download="export.csv"\s+href="data:application\/octet-stream;base64,YSxi"/,
    );
  });

  await t.step("a browser signs in, and is sent back to the file", async () => {
    const { uri } = linkOf(await client.call("report", { text: "for Ada" }));
    const visitor = home.visitor();
    const page = await visitor.get(uri);
    assertMatch(page.text, /to download your file/);
    const { headers } = await visitor.press(page, "Sign in", {
      username: "ada",
      password: PASSWORD,
    });
    assertEquals(
      (await visitor.get(headers.get("refresh").replace("0; url=", ""))).text,
      "for Ada",
    );
  });

  await t.step("any name downloads safely", async () => {
    for (
      const [given, name] of [
        ["../x.html", "x.html"],
        ["C:\\temp\\y.svg", "y.svg"],
        ['a"; b="c.txt', 'a"; b="c.txt'],
        ["a\r\nSet-Cookie: b.txt", "a Set-Cookie: b.txt"],
        ["Ma\u0308rz 100% + 日本.csv", "März 100% + 日本.csv"],
        ["photo\u202egnp.exe", "photognp.exe"],
        [`${"é".repeat(300)}.pdf`, `${"é".repeat(100)}.pdf`],
        ["..", "file"],
        [undefined, "report"],
      ]
    ) {
      const text = "\ufeff<script>é</script>";
      const link = linkOf(
        await client.call("report", { name: given, type: "text/html\r\nX: y", text }),
      );
      const { headers, bytes } = await download(link.uri);
      const { type, parameters } = parseDisposition(headers.get("content-disposition"));
      assertEquals([link.name, type, parameters.filename, String(bytes)], [
        name,
        "attachment",
        name,
        text,
      ]);
      assertEquals(headers.get("x-content-type-options"), "nosniff");
      assertMatch(headers.get("content-security-policy"), /^sandbox/);
    }
  });

  const id = idOf(await client.call("readings"));
  const { uri } = linkOf(await client.call("report", { text: "secret" }));
  async function assertRefused(by, status, message) {
    for (const way of [{ page: 2 }, { find: "time" }, { forView: true }]) {
      const reply = await read(id, way, by);
      assertMatch(reply.text, message);
      assertEquals([reply.isError, reply.result._meta], [true, undefined]);
    }
    assertEquals((await download(uri, by.token)).status, status);
    assert((await by.send("resources/read", { uri })).error);
  }

  await t.step("nobody gets another's", async () => {
    await assertRefused(bob.client, 404, /You have no result/);
    assertEquals((await bob.browser.get(uri)).status, 404);
    assertEquals((await download(uri, "made-up")).status, 401);
    const access = {
      groups: ["staff"],
      days: null,
      tools: null,
      server: home.directory.config.servers[0],
    };
    const key = await addKey(home.directory, "ada", access);
    await assertRefused(new JobClient(client.url, key), 404, /You have no result/);
  });

  await t.step("nor their own, while they lack the tool", async () => {
    await setGroups("family");
    await assertRefused(client, 403, /^Access denied to the result of readings/);
    assertEquals((await ada.browser.get(uri)).status, 403);
    await setGroups("family", "staff");
    assertEquals((await download(uri)).status, 200);
  });

  await t.step("nor through an app that may only read", async () => {
    const { access_token } = await home.app().connect(ada.browser, {}, { access: "read" });
    await assertRefused(new JobClient(client.url, access_token), 403, /read-only/);
  });

  await t.step("nor by a sign-in that the file's server no longer takes", async () => {
    const { servers } = KEYS;
    replicas[0].reload({ servers: { ...servers, home: { ...servers.home, auth: debugAuth() } } });
    const { status } = await ada.browser.get(uri);
    replicas[0].reload({ servers });
    assertEquals(status, 404);
    await until("the file", async () => (await ada.browser.get(uri)).status === 200);
  });

  await t.step("no byte of a file is in a backup", async () => {
    await client.call("report", { text: "abc".repeat(30_000) });
    using folder = temporaryFolder();
    const backup = await backUpTo(store.place, `${folder.path}/backup.db`);
    const bytes = Buffer.from(Deno.readFileSync(backup));
    assertEquals([bytes.includes("ada"), bytes.includes(btoa("abc".repeat(9)))], [true, false]);
  });

  await t.step("a result ends after an hour, and a file after a day", async () => {
    home.skippedMs = HOUR_MS + 5_000;
    const later = new JobClient(client.url, await home.tokenOf(ada.browser));
    assertMatch((await read(id, {}, later)).text, /You have no result/);
    assertEquals((await ada.browser.get(uri)).status, 200);
    home.skippedMs = DAY_MS + 5_000;
    assertEquals((await ada.browser.get(uri)).status, 404);
    await store.store.write((db) => sweep(db, home.directory.now()));
    assertEquals([await count("kept"), await count("keptParts")], [0, 0]);
  });

  const [cy, di, ed] = [
    await site.member("cy", ["staff"]),
    await site.member("di", ["staff"]),
    await site.member("ed", ["staff"]),
  ];
  const make = async ({ client }, bytes) => linkOf(await client.call("report", { bytes }))?.uri;
  const statuses = ({ client }, uris) =>
    Promise.all(uris.map(async (uri) => (await download(uri, client.token)).status));

  await t.step("past a cap, the caller's oldest goes, and nobody else's", async () => {
    const theirs = [await make(di, 1_000_000)];
    const own = [await make(cy, 400_000), await make(cy, 400_000), await make(cy, 400_000)];
    assertEquals(await statuses(cy, own), [404, 200, 200]);
    // 700,000 bytes are left of the cap for all.
    const last = [await make(ed, 400_000), await make(ed, 400_000)];
    assertEquals(await statuses(ed, last), [404, 200]);
    const { result } = await ed.client.call("report", { name: "big.bin", bytes: 700_001 });
    assertEquals(result.content[0].resource.uri, "flowgate://file/big.bin");
    assertEquals(await statuses(ed, last), [404, 200]);
    assertEquals([await statuses(cy, own), await statuses(di, theirs)], [[404, 200, 200], [200]]);
  });

  await t.step("what a removed person had goes with them", async () => {
    for (const { name } of [cy, di]) await removePerson(home.directory, name);
    assertEquals([await count("kept"), await count("keptParts")], [1, 5]);
  });
});

storeTest("past the number that one caller may keep, their oldest goes", async ({ store }) => {
  const caps = { bytes: 1000, bytesPerOwner: 1000, itemsPerOwner: 2 };
  for (const [createdAt, owner] of ["bob", "ada", "ada", "ada"].entries()) {
    const item = { id: owner + createdAt, owner, server: "home", tool: "a", details: {} };
    const kept = { ...item, bytes: 1, createdAt, expiresAt: HOUR_MS };
    assert(await store.write((db) => insertKept(db, kept, [Buffer.from("a")], caps)));
  }
  const left = await store.read((db) => db.selectFrom("kept").select("id").orderBy("id").execute());
  assertEquals(left.map(({ id }) => id), ["ada2", "ada3", "bob0"]);
});

Deno.test("pageCharacters without a store is warned of", () => {
  const servers = { home: { auth: debugAuth(), pageCharacters: 5000 } };
  const warns = (keys) =>
    [...configWarnings(checkedConfig({ servers, ...keys }))].some(({ code }) =>
      code === "needs-store"
    );
  assertEquals([warns({}), warns({ store: "data" })], [true, false]);
});
