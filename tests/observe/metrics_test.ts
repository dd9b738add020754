import { assert, assertEquals, assertFalse, assertMatch } from "assert";
import * as fc from "fast-check";
import { family, Histogram } from "../../src/observe/exposition.ts";
import { MAX_TOOL_LABELS, Metrics } from "../../src/observe/metrics.ts";
import { Tally } from "../../src/observe/timeline.ts";
import { VERSION } from "../../src/version.ts";
import { debugAuth, nodeRedBlock } from "../support/config.ts";
import { prompt, resource, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { freePort, statusOf, until } from "../support/process.ts";

/**
 * Each sample by its name and labels. Throws on a line that is not in the format, and on a repeated
 * series.
 */
function parse(text) {
  const samples = new Map();
  const label = String.raw`\w+="(?:[^"\\\n]|\\["\\n])*"`;
  const sample = new RegExp(String.raw`^(flowgate_\w+(?:\{${label}(?:,${label})*\})?) ([\d.e-]+)$`);
  assert(text.endsWith("\n"));
  for (
    const line of text.slice(0, -1).split("\n").filter((line) =>
      !/^# (HELP|TYPE) flowgate_\w+ \S/.test(line)
    )
  ) {
    assertMatch(line, sample);
    const [, series, value] = sample.exec(line);
    assertFalse(samples.has(series), series);
    samples.set(series, Number(value));
  }
  return samples;
}

async function scrape({ internalUrl }) {
  const response = await fetch(`${internalUrl}/metrics`);
  assertEquals(response.headers.get("content-type"), "text/plain; version=0.0.4; charset=utf-8");
  return parse(await response.text());
}

function startingWith(samples, start) {
  const found = [...samples].filter(([series]) => series.startsWith(start));
  return Object.fromEntries(found.map(([series, value]) => [series.slice(start.length), value]));
}

Deno.test("metrics of a gateway in front of Node-RED", async (t) => {
  await using nodeRed = await startNodeRed({
    flows: tab(
      tool("hello", { schema: '{"name": {"type": "string"}}' }),
      tool("broken", {}, 'throw new Error("no");'),
      tool("silent", { timeout: "0.05" }, "return null;"),
      tool("parked", {}, "return null;"),
      tool("secret", { groups: "ops" }),
      tool("bad name"),
      resource("note://{id}", {}, 'msg.payload = "text"; return msg;'),
      prompt("hello", {}, 'msg.payload = "text"; return msg;'),
    ),
  });
  await using issuer = await startIssuer();
  await using gateway = await startGateway({
    nodeRed: nodeRedBlock(nodeRed),
    servers: { home: { auth: issuer.auth(debugAuth()) } },
  });
  const url = gateway.mcpUrl();

  await t.step("calls are counted by outcome, and no label holds what a caller typed", async () => {
    for (const name of ["hello", "hello", "broken", "silent", "secret", "made_up_1", "made_up_2"]) {
      await rpc(url, "tools/call", { name });
    }
    await callTool(url, "hello", { name: {} });
    await rpc(url, "prompts/get", { name: "hello" });
    for (const uri of ["note://1", "note://2", "made://up"]) {
      await rpc(url, "resources/read", { uri });
    }
    assertEquals(startingWith(await scrape(gateway), 'flowgate_calls_total{server="home",'), {
      'kind="tool",tool="hello",outcome="ok"}': 2,
      'kind="tool",tool="hello",outcome="invalid"}': 1,
      'kind="tool",tool="broken",outcome="error"}': 1,
      'kind="tool",tool="silent",outcome="timeout"}': 1,
      'kind="tool",tool="secret",outcome="denied"}': 1,
      'kind="tool",tool="(unknown)",outcome="unknown"}': 2,
      'kind="prompt",tool="hello",outcome="ok"}': 1,
      'kind="resource",tool="note://{id}",outcome="ok"}': 2,
      'kind="resource",tool="(unknown)",outcome="unknown"}': 1,
    });
  });

  await t.step("only calls that ran are timed, in seconds", async () => {
    const samples = await scrape(gateway);
    assertEquals(
      startingWith(samples, 'flowgate_call_duration_seconds_count{server="home",kind="tool",'),
      {
        'tool="hello"}': 2,
        'tool="broken"}': 1,
        'tool="silent"}': 1,
      },
    );
    const { durationMs } = gateway.log.find(({ outcome }) => outcome === "timeout");
    const sum = samples.get(
      'flowgate_call_duration_seconds_sum{server="home",kind="tool",tool="silent"}',
    );
    assertEquals(sum, durationMs / 1000);
  });

  await t.step(
    "sign-in failures are counted by reason, and a request with no token is not one",
    async () => {
      const tokens = [
        null,
        "opaque-1",
        "opaque-2",
        await issuer.token({ exp: 1 }),
        await issuer.token({ aud: "other" }),
      ];
      for (const token of tokens) {
        assertEquals(
          (await rpc(url, "tools/list", {}, { token })).status,
          401,
        );
      }
      assertEquals(
        startingWith(await scrape(gateway), 'flowgate_sign_in_failures_total{server="home",'),
        {
          'reason="opaque"}': 2,
          'reason="expired"}': 1,
          'reason="audience"}': 1,
        },
      );
    },
  );

  await t.step("a call is in flight until its client goes away", async () => {
    const inFlight = async () => (await scrape(gateway)).get("flowgate_calls_in_flight");
    const client = new AbortController();
    const call = callTool(url, "parked", {}, { signal: client.signal }).catch(() => {});
    await until("a call in flight", async () => await inFlight() === 1);
    client.abort();
    await call;
    await until("none in flight", async () => await inFlight() === 0);
  });

  await t.step("counts outlast a reload, and rate limits are counted", async () => {
    gateway.reload({ limits: { requestsPerMinute: 1 } });
    const token = await issuer.token();
    for (const status of [200, 429]) {
      assertEquals((await rpc(url, "tools/list", {}, { token })).status, status);
    }
    const samples = await scrape(gateway);
    assertEquals(samples.get('flowgate_rate_limited_total{server="home",limit="rate"}'), 1);
    assertEquals(
      samples.get('flowgate_calls_total{server="home",kind="tool",tool="hello",outcome="ok"}'),
      2,
    );
  });

  await t.step("the catalogue is described, and ages while Node-RED is away", async () => {
    const up = await scrape(gateway);
    assertEquals(startingWith(up, 'flowgate_catalogue_entries{server="home",'), {
      'kind="tool"}': 5,
      'kind="resource"}': 1,
      'kind="prompt"}': 1,
    });
    assertEquals(up.get('flowgate_catalogue_problems{severity="held-back"}'), 1);
    assertEquals(up.get(`flowgate_build_info{version="${VERSION}"}`), 1);
    assertEquals(up.get("flowgate_node_red_up"), 1);

    await nodeRed.stop();
    await gateway.gateway.refresh();
    const down = await scrape(gateway);
    assertEquals([down.get("flowgate_node_red_up"), down.get("flowgate_catalogue_loaded")], [0, 1]);
    const age = "flowgate_catalogue_age_seconds";
    await until("an older catalogue", async () => (await scrape(gateway)).get(age) > down.get(age));
  });

  await t.step("the public listener has no metrics", async () => {
    assertEquals(await statusOf(`${gateway.url}/metrics`), 404);
  });
});

Deno.test("before the first catalogue there is no age, and a called name is no label", async () => {
  await using gateway = await startGateway({
    nodeRed: nodeRedBlock({ url: `http://127.0.0.1:${freePort()}` }),
  });
  await rpc(gateway.mcpUrl(), "tools/call", { name: "made_up" });
  const samples = await scrape(gateway);
  assertEquals(startingWith(samples, "flowgate_calls_total"), {
    '{server="home",kind="tool",tool="(unknown)",outcome="unavailable"}': 1,
  });
  assertEquals([samples.get("flowgate_node_red_up"), samples.get("flowgate_catalogue_loaded")], [
    0,
    0,
  ]);
  assertFalse(samples.has("flowgate_catalogue_age_seconds"));
});

Deno.test("tools past the bound share a label, and no call is lost", () => {
  const metrics = new Metrics();
  const call = (tool) =>
    metrics.onCall({
      server: "s",
      kind: "tool",
      tool,
      decision: "allowed",
      outcome: "ok",
      durationMs: 1,
    });
  for (let index = 0; index < MAX_TOOL_LABELS + 50; index++) call(`tool_${index}`);
  call("tool_0");
  const counts = startingWith(
    parse(metrics.render()),
    'flowgate_calls_total{server="s",kind="tool",',
  );
  assertEquals(Object.keys(counts).length, MAX_TOOL_LABELS + 1);
  assertEquals([counts['tool="(other)",outcome="ok"}'], counts['tool="tool_0",outcome="ok"}']], [
    50,
    2,
  ]);
});

Deno.test("a histogram's buckets are cumulative, and include their bound", () => {
  const histogram = new Histogram([1, 2]);
  for (const value of [0, 1, 1.5, 2, 9]) histogram.observe(value);
  assertEquals(
    startingWith(
      parse(family("flowgate_x", "histogram", "X.", histogram.samples({}))),
      "flowgate_x",
    ),
    {
      '_bucket{le="1"}': 2,
      '_bucket{le="2"}': 4,
      '_bucket{le="+Inf"}': 5,
      "_sum": 13.5,
      "_count": 5,
    },
  );
});

Deno.test("any text stays inside its label", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", "n", '"', "\\", "\n", "}", ",", " ", "é") });
  await fc.assert(
    fc.property(text, (tool) => {
      const series = [
        ...parse(family("flowgate_x", "gauge", "X.", [{ labels: { tool }, value: 1 }])).keys(),
      ];
      assertEquals(series.map((name) => JSON.parse(name.slice("flowgate_x{tool=".length, -1))), [
        tool,
      ]);
    }),
    { seed: 1 },
  );
});

Deno.test("the console's percentiles are within 5% of the exact ones", async () => {
  const durations = fc.array(fc.double({ min: 0.1, max: 86_400_000, noNaN: true }), {
    minLength: 1,
  });
  await fc.assert(
    fc.property(durations, fc.constantFrom(0.5, 0.95), (durations, share) => {
      const tally = new Tally(0);
      for (const duration of durations) tally.time(duration);
      const exact = durations.toSorted((a, b) => a - b)[Math.ceil(share * durations.length) - 1];
      assert(Math.abs(tally.quantile(share) / exact - 1) < 0.05);
    }),
    { seed: 1 },
  );
});
