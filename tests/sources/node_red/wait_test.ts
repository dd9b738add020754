// `mcp-wait` in a real Node-RED, where the test plays the device.
import { assert, assertEquals, assertMatch, assertRejects } from "assert";
import { instance } from "../../../src/sources/node_red/nodes/subflows.ts";
import { DEBUG_TOKEN, nodeRedBlock } from "../../support/config.ts";
import { TAB, tab, tool } from "../../support/flows.ts";
import { startGateway } from "../../support/gateway.ts";
import { JobClient } from "../../support/jobs.ts";
import { callTool } from "../../support/mcp.ts";
import { startNodeRed } from "../../support/node_red.ts";
import { probeNodes, Probes, RECORDER } from "../../support/probes.ts";
import { until } from "../../support/process.ts";
import { temporaryFolder } from "../../support/store.ts";
import { suite } from "../../support/suite.ts";

const ASK = `msg.replyKey = msg.payload.key; msg.name = msg.payload.name;
  node.log("arrived <" + msg.name + ">"); return msg;`;
/** Node-RED stands still before the command leaves, and the device then replies at once. */
const HOLD_UP = `for (const end = Date.now() + 1200; Date.now() < end;);
  setTimeout(() => node.send({ topic: msg.replyKey, payload: "on" }), 100);`;
/** The reply at once, and a copy that passes five nodes of a Node-RED that is busy. */
const REPEAT = `const reply = { topic: msg.replyKey, payload: "for " + msg.name };
  if (msg.hops === undefined) return [reply, { ...msg, hops: 5 }];
  for (const end = Date.now() + 150; Date.now() < end;);
  return --msg.hops > 0 ? [null, msg] : [reply];`;

/** A tool that takes `{ name, key }`, and whose `mcp-wait` has the tool's name as its id. */
function device(name, wait = {}, fields = {}, after = "out_result") {
  const [start, ask] = tool(name, { exposeClaims: true, ...fields }, ASK);
  const place = { id: name, z: TAB.id, x: 400, y: 100, wires: [[RECORDER], [after]] };
  return [
    start,
    { ...ask, wires: [[name]] },
    instance("mcp-wait", { timeout: 60, ...wait }, place),
  ];
}

function flows(lampFields = {}) {
  const devices = [
    device("lamp", lampFields),
    device("twin"),
    device("by_id", { match: "msg.payload.id" }, {}, "whole"),
    device("dead", { timeout: 1 }),
    device("hurried", {}, { timeout: 5 }),
    device("serial", {}, { oneAtATime: true, timeout: 600 }),
    device("job", { timeout: 1 }, { background: true }),
    device("broken", { match: "payload..id" }),
  ];
  const func = "msg.payload = [msg.name, msg.payload, msg.reply.qos]; return msg;";
  const whole = { id: "whole", type: "function", z: TAB.id, x: 1, y: 1, func, outputs: 1 };
  const probes = probeNodes("repeated", "repeater", ...devices.map((nodes) => nodes[2].id));
  const [start, ask, wait] = device("held_up", { timeout: 1 });
  const slowWire = { ...whole, id: "slow_wire", func: HOLD_UP, wires: [["held_up"]] };
  const heldUp = [start, ask, { ...wait, wires: [["slow_wire"], ["out_result"]] }, slowWire];
  const [first, second, repeated] = device("repeated", { rest: 0.05 });
  const repeater = { ...whole, id: "repeater", func: REPEAT, outputs: 2 };
  const repeating = [first, second, { ...repeated, wires: [[RECORDER], ["out_result"]] }, {
    ...repeater,
    wires: [["repeated"], ["repeater"]],
  }];
  return tab(...devices, heldUp, repeating, probes, [{ ...whole, wires: [["out_result"]] }]);
}

const test = suite("mcp-wait", async (stack) => {
  const nodeRed = stack.use(await startNodeRed({ flows: flows() }));
  const store = stack.use(temporaryFolder()).path;
  const gateway = stack.use(await startGateway({ nodeRed: nodeRedBlock(nodeRed), store }));
  const probes = new Probes(nodeRed);
  const copyOf = async (name) => (await probes.seen()).find((copy) => copy.name === name);
  return {
    nodeRed,
    gateway,
    probes,
    copyOf,
    sent: (name) => until(`${name} to be sent`, () => copyOf(name), 30),
    reply: (to, topic, payload, more) => probes.send(to, { topic, payload, ...more }),
    /** Resolves once the call is on its way into the `mcp-wait`. */
    async start(tool, name, key, options) {
      const ended = callTool(gateway.mcpUrl(), tool, { name, key }, options);
      ended.catch(() => {});
      await nodeRed.process.waitFor(`arrived <${name}>`);
      return { ended, text: async () => (await ended).text };
    },
  };
});

test("the device gets a copy with nothing of the call or its caller", async ({ start, sent, reply }) => {
  const call = await start("lamp", "copy", "copy/state");
  const { keys, payload } = await sent("copy");
  assertEquals(keys.toSorted(), ["_msgid", "name", "payload", "replyKey", "topic"]);
  assertEquals(payload, { name: "copy", key: "copy/state" });
  await reply("lamp", "copy/state", "on");
  assertEquals(await call.ended, { text: "on", isError: false });
});

test("replies find their calls by the property that Match names, in any order", async ({ start, sent, reply }) => {
  const calls = [await start("by_id", "one", 1), await start("by_id", "two", "2")];
  await Promise.all([sent("one"), sent("two")]);
  for (const stray of [null, "text", { id: 3 }, { id: {} }]) await reply("by_id", "1", stray);
  await reply("by_id", "any", { id: 2 }, { qos: 0 });
  await reply("by_id", "any", { id: "1" }, { qos: 1 });
  assertEquals(JSON.parse(await calls[0].text()), ["one", { id: "1" }, 1]);
  assertEquals(JSON.parse(await calls[1].text()), ["two", { id: 2 }, 0]);
});

test("a retained message is no reply", async ({ start, sent, reply }) => {
  const call = await start("lamp", "retained", "retained/state");
  await sent("retained");
  await reply("lamp", "retained/state", "old", { retain: true });
  await reply("lamp", "retained/state", "new", { retain: false });
  assertEquals(await call.text(), "new");
});

test("calls with one key take turns across nodes, which both hear each reply", async ({ start, sent, copyOf, reply }) => {
  const first = await start("lamp", "first", "shared");
  const second = await start("twin", "second", "shared");
  await sent("first");
  assertEquals(await copyOf("second"), undefined);
  await reply(["lamp", "twin"], "shared", "for first");
  await sent("second");
  await reply(["lamp", "twin"], "shared", "for second");
  assertEquals([await first.text(), await second.text()], ["for first", "for second"]);
});

test("a call with no key takes any reply, and has its node to itself", async ({ start, sent, copyOf, reply }) => {
  const before = await start("twin", "before", "a");
  const keyless = await start("twin", "keyless");
  const after = await start("twin", "after", "b");
  await sent("before");
  assertEquals([await copyOf("keyless"), await copyOf("after")], [undefined, undefined]);
  await reply("twin", "a", "A");
  await sent("keyless");
  assertEquals(await copyOf("after"), undefined);
  await reply("twin", "b", "anything");
  await sent("after");
  await reply("twin", "b", "B");
  assertEquals([await before.text(), await keyless.text(), await after.text()], [
    "A",
    "anything",
    "B",
  ]);
});

test("a silent device fails the call, rests its key for as long again, and shows on the tool", async ({ start, sent, probes }) => {
  const began = Date.now();
  const lost = await start("dead", "lost", "dead/state");
  const next = await start("dead", "next", "dead/state");
  const { text, isError } = await lost.ended;
  assert(isError);
  assertMatch(text, /did not reply within 1 s.*may have run/);
  await sent("next");
  assert(Date.now() - began >= 2_000);
  await next.ended;
  await probes.status("in_dead", "yellow", /^dead: Check the device/);
});

test("time in which Node-RED stands still does not count against the device", async ({ start }) => {
  assertEquals(await (await start("held_up", "held", "held/state")).text(), "on");
});

test("a repeated reply that is still on its way in a busy Node-RED reaches no later call", async ({ start, sent, reply, probes }) => {
  const ahead = await start("repeated", "ahead", "repeated/state");
  const behind = await start("repeated", "behind", "repeated/state");
  await sent("ahead");
  await probes.send("repeater", { name: "ahead", replyKey: "repeated/state" });
  await sent("behind");
  await reply("repeated", "repeated/state", "for behind");
  assertEquals([await ahead.text(), await behind.text()], ["for ahead", "for behind"]);
});

test("a call that runs out of time in the queue is told that it was not sent", async ({ start, sent, copyOf, reply }) => {
  const holder = await start("lamp", "holder", "busy");
  const late = await start("hurried", "late", "busy");
  assertMatch(await late.text(), /not sent to the device/);
  const last = await start("lamp", "last", "busy");
  await reply("lamp", "busy", "1");
  await sent("last");
  await reply("lamp", "busy", "2");
  assertEquals([await holder.text(), await last.text(), await copyOf("late")], [
    "1",
    "2",
    undefined,
  ]);
});

test("a call whose caller has gone is never sent, and one that was keeps its key", async ({ start, sent, copyOf, reply, gateway }) => {
  const leaving = new AbortController();
  const { signal } = leaving;
  const gone = [
    await start("lamp", "sent", "gone", { signal }),
    await start("lamp", "unsent", "gone", { signal }),
  ];
  const stays = await start("lamp", "stays", "gone");
  leaving.abort();
  for (const { ended } of gone) await assertRejects(() => ended);
  await until(
    "both to end",
    () => gateway.log.filter(({ outcome }) => outcome === "cancelled").length >= 2,
  );
  assertEquals(await copyOf("stays"), undefined);
  await reply("lamp", "gone", "for the one who left");
  await sent("stays");
  await reply("lamp", "gone", "own");
  assertEquals([await stays.text(), await copyOf("unsent")], ["own", undefined]);
});

test("the reply to a caller who has gone ends the turn of a tool that takes one at a time", async ({ start, sent, reply, gateway }) => {
  const leaving = new AbortController();
  await start("serial", "left", "s1", { signal: leaving.signal });
  await sent("left");
  leaving.abort();
  await until(
    "it to end",
    () => gateway.log.some(({ tool, outcome }) => tool === "serial" && outcome === "cancelled"),
  );
  const next = start("serial", "waited", "s2");
  await reply("serial", "s1", "late");
  await sent("waited");
  await reply("serial", "s2", "own");
  assertEquals(await (await next).text(), "own");
});

test("a job fails too when its device is silent", async ({ gateway }) => {
  const client = new JobClient(gateway.mcpUrl(), DEBUG_TOKEN);
  const { id } = await client.call("job", { name: "job", key: "job" });
  assertMatch((await client.outcome(id)).text, /did not reply within 1 s.*may have run/);
});

test("a key or a field that cannot be used fails the call, with the fix", async ({ start, copyOf }) => {
  assertMatch(await (await start("lamp", "object", { a: 1 })).text(), /Set msg.replyKey to a text/);
  assertMatch(await (await start("broken", "path", "k")).text(), /Set Match to a property/);
  assertEquals([await copyOf("object"), await copyOf("path")], [undefined, undefined]);
});

test("a deploy ends its calls, and a reply from before it reaches no later call", async ({ nodeRed, start, sent, copyOf, reply }) => {
  const calls = [await start("lamp", "cut", "deploy"), await start("lamp", "queued", "deploy")];
  await sent("cut");
  await nodeRed.deploy(flows({ rest: 0.3 }), "nodes");
  assertMatch(await calls[0].text(), /redeployed.*may have run/);
  assertMatch(await calls[1].text(), /redeployed.*not sent to the device/);
  const later = await start("hurried", "later", "deploy");
  await reply(["lamp", "hurried"], "deploy", "for cut");
  assertMatch(await later.text(), /not sent to the device/);
  assertEquals([await copyOf("queued"), await copyOf("later")], [undefined, undefined]);
});
