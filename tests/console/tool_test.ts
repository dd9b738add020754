// A tool's page: who may use it, and Try.

import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { block } from "../../src/auth/accounts/blocks.ts";
import { addKey } from "../../src/auth/accounts/keys.ts";
import { ADMIN_TOKEN, ConsoleClient } from "../support/console.ts";
import { MARKUP } from "../support/console_scenes.ts";
import { prompt, resource } from "../support/flows.ts";
import { jobTool, startJobSite, steeredTab } from "../support/jobs.ts";
import { until } from "../support/process.ts";
import { storeSuite } from "../support/store.ts";
import { Visitor } from "../support/visitor.ts";

const ECHO = "msg.payload = JSON.stringify(msg.payload);";
const HEAT = {
  groups: "family",
  description: MARKUP,
  schema: {
    celsius: { type: "integer", required: true, title: MARKUP, description: MARKUP },
    rooms: { type: "array", items: { type: "string" } },
    quietly: { type: "boolean", default: false },
  },
  rules: [{ argument: "celsius", above: 24, approvers: ["parents"] }],
};
const LOOSE = {
  mode: { enum: ["eco", 3, null] },
  to: { type: ["string", "array"] },
  data: { description: "Anything." },
  note: { type: "string" },
};
const FLOWS = steeredTab(
  jobTool("loose", { schema: LOOSE }, ECHO),
  jobTool("heat", HEAT, ECHO),
  jobTool("door", { groups: "family", approvers: "parents" }),
  jobTool("gate", { groups: "parents, family", approvers: "parents" }),
  jobTool("safe", { groups: "parents", approvers: "parents" }),
  jobTool("oven", {
    groups: "parents, teens",
    approvers: "parents",
    schema: { celsius: { type: "integer" } },
    rules: [{ argument: "celsius", above: 200, groups: ["teens"] }],
  }),
  jobTool("bell", { approvers: "parents" }),
  jobTool("wipe", { confirm: true }),
  jobTool("backup", { background: true }),
  jobTool("markup", {}, `msg.payload = ${JSON.stringify(MARKUP)};`),
  jobTool("broken", {}, 'throw new Error("The fuse has blown.");'),
  resource("home://rooms/{room}", {}, `${ECHO} return msg;`),
  prompt("plan", { schema: { meal: { type: "string" } } }, `${ECHO} return msg;`),
);

const test = storeSuite("a tool's page", async (given, stack) => {
  const keys = { internal: { adminToken: ADMIN_TOKEN }, console: { groups: ["operators"] } };
  const site = stack.use(await startJobSite(given, FLOWS, keys));
  const admin = new ConsoleClient(site.home.gateway.internalUrl, ADMIN_TOKEN);
  const { directory } = site.home;
  const people = { kid: ["family"], mum: ["family", "parents"], ex: ["family"], guest: [] };
  for (const [name, groups] of Object.entries(people)) await site.home.invite(name, groups);
  await block(directory, "ex");
  const access = { server: directory.config.servers[0], groups: ["family"], days: null };
  await addKey(directory, "cron", { ...access, tools: ["heat"] });
  await addKey(directory, "viewer", { ...access, readOnly: true });
  async function attempt(name, fields, action = "run") {
    const answer = await admin.post(`/tool?${name.includes("=") ? "" : "name="}${name}`, {
      action,
      ...fields,
    });
    const shown = /(What the model gets|For |Nothing ran\.).*(?= Recent calls)/.exec(answer.text)
      ?.[0];
    return { ...answer, shown };
  }
  return { site, admin, attempt };
});

test("it names who may use it", async ({ admin }) => {
  const usersOf = async (name) =>
    /Who may use this (.*) Its gates/.exec((await admin.get(`/tool?name=${name}`)).text)[1];
  assertEquals(await usersOf("door"), "kid with approval mum ex not now: blocked");
  assertMatch(await usersOf("heat"), /^kid within rules mum .*cron key within rules ex not now/);
  assertEquals((await admin.get("/tool?name=absent")).status, 404);
});

test("a reader's way to sign in leads back to it", async ({ admin }) => {
  const { source } = await new ConsoleClient(admin.url).get("/tool?name=door");
  assertMatch(source, /href="\.\/sign-in\?next=tool%3Fname%3Ddoor">Sign in<\/a> to see names/);
});

test("the forms that anyone may send leave nothing in the store", async ({ admin, site }) => {
  const { store } = site.home.directory;
  const spent = () => store.read((db) => db.selectFrom("spentStates").selectAll().execute());
  const before = await spent();
  for (const [path, status] of [["/sign-in", 401], ["/sign-out", 303]]) {
    const once = `${"9".repeat(15)}.${"a".repeat(24)}`;
    assertEquals((await new Visitor(admin.url).post(path, { once })).status, status);
  }
  assertEquals(await spent(), before);
});

test("Try runs it through its gates, and is marked in the history", async (shared) => {
  const { attempt, site, admin } = shared;
  const args = { "argument.celsius": "21", "argument.rooms": '["hall"]', "argument.quietly": "" };
  assertEquals(
    (await attempt("heat", { ...args, group: "family" })).shown,
    'What the model gets answered {"celsius":21,"rooms":["hall"],"quietly":false}',
  );
  const runs = await site.flows.runCount();
  assertMatch((await attempt("heat", args)).shown, /not allowed Access denied .*\[family\]/);
  assertMatch((await attempt("heat", { group: "family" })).shown, /wrong arguments .*celsius/);
  assertEquals(await site.flows.runCount(), runs);
  assertMatch((await admin.get("/tool?name=heat")).text, /Recent calls .*heat · Try .*answered/);
  assertMatch(
    (await attempt("broken")).text,
    /failed .*fuse has blown.*Recent failures .*broken · Try/,
  );
});

test("Try ticks only the groups that the tool needs", async ({ admin, attempt }) => {
  const tickedIn = ({ source }) =>
    [...source.matchAll(/name="group" value="(\w+)" checked/g)].map(([, group]) => group);
  const cases = {
    door: ["family"],
    heat: ["family"],
    gate: ["family"],
    safe: ["parents"],
    oven: ["teens"],
    bell: [],
  };
  for (const [name, groups] of Object.entries(cases)) {
    const page = await admin.get(`/tool?name=${name}`);
    assertEquals(tickedIn(page), groups, name);
    assertStringIncludes(page.source, 'name="group" value="parents"');
  }
  assertEquals(tickedIn(await attempt("bell", { group: "parents" })), ["parents"]);
});

test("the list's filter reads groups as People does", async ({ admin }) => {
  for (const typed of ["Family, Operators", "family;operators", "family operators"]) {
    const { text } = await admin.get(`/tools?groups=${encodeURIComponent(typed)}`);
    assertStringIncludes(text, "family + operators");
  }
});

test("where text would fit too, a choice or JSON keeps its type", async ({ attempt }) => {
  const cases = [
    ["mode", "3", 3],
    ["mode", "eco", "eco"],
    ["to", '["a"]', ["a"]],
    ["to", '{"a":1}', '{"a":1}'],
    ["to", "[urgent]", "[urgent]"],
    ["data", '{"a":1}', { a: 1 }],
    ["note", '["a"]', '["a"]'],
  ];
  for (const [name, typed, value] of cases) {
    assertEquals(
      (await attempt("loose", { [`argument.${name}`]: typed })).shown,
      `What the model gets answered ${JSON.stringify({ [name]: value })}`,
    );
  }
});

test("resources and prompts can be tried", async ({ attempt }) => {
  const query = `kind=resource&name=${encodeURIComponent("home://rooms/{room}")}`;
  assertStringIncludes((await attempt(query, { uri: "home://rooms/attic" })).shown, "attic");
  assertStringIncludes(
    (await attempt("kind=prompt&name=plan", { "argument.meal": "soup" })).shown,
    "soup",
  );
});

test("a confirmation must be ticked", async ({ attempt, site }) => {
  const runs = await site.flows.runCount();
  assertStringIncludes((await attempt("wipe")).shown, "Nothing ran.");
  assertEquals(await site.flows.runCount(), runs);
  assertStringIncludes((await attempt("wipe", { confirm: "on" })).shown, "answered done");
});

test("a job waits for its approval, and its result can be fetched", async ({ attempt, admin }) => {
  assertStringIncludes((await attempt("backup")).shown, "answered done");
  const { shown, source } = await attempt("door", { group: "family" });
  assertMatch(shown, /waiting .*Nothing has run yet/);
  const [, job] = /name="job" value="(\w+)"/.exec(source);
  await admin.post("/jobs", { action: "approve", id: job });
  await until("the result", async () => {
    return (await attempt("door", { job, group: "family" }, "fetch")).shown.endsWith(
      "answered done",
    );
  });
});

test("for another person it only says what would happen", async ({ attempt, site }) => {
  const runs = await site.flows.runCount();
  const cases = [
    ["kid", "21", /It would run, with \{"celsius":21/],
    ["kid", "30", /It would wait for: +approval by someone in \[parents\]/],
    ["guest", "21", /would be refused.*\[family\]/],
    ["ex", "21", /would be refused\. They are blocked/],
    ["key:viewer", "21", /would be refused.*read-only/],
  ];
  for (const [person, celsius, forecast] of cases) {
    assertMatch(
      (await attempt("heat", { person, "argument.celsius": celsius }, "foresee")).shown,
      forecast,
    );
  }
  assertEquals(await site.flows.runCount(), runs);
});

test("results and descriptions stay text", async ({ attempt, admin }) => {
  for (const { source, text } of [await attempt("markup"), await admin.get("/tool?name=heat")]) {
    assert(text.includes(MARKUP));
    assertFalse(source.includes("<img"));
  }
});

test("a reload runs nothing again, and neither does a reader", async ({ attempt, admin, site }) => {
  const [, once] = /name="once" value="(.*?)"/.exec((await admin.get("/tool?name=markup")).source);
  await attempt("markup", { once });
  const runs = await site.flows.runCount();
  assertStringIncludes((await attempt("markup", { once })).text, "Nothing was changed now");
  const reader = new ConsoleClient(admin.url);
  assertEquals((await reader.post("/tool?name=markup", { action: "run" })).status, 401);
  assertEquals(await site.flows.runCount(), runs);
});
