import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import * as fc from "fast-check";
import { Log } from "../../src/observe/log.ts";
import { Workspace } from "../support/cli.ts";
import { DEBUG_TOKEN, debugAuth, nodeRedBlock } from "../support/config.ts";
import { resource, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc } from "../support/mcp.ts";
import { SECRET, startNodeRed } from "../support/node_red.ts";
import { until } from "../support/process.ts";

const NOON = Date.parse("2026-01-02T12:00:00Z");

function capture(options = {}) {
  const lines = [];
  const write = (line) => lines.push(line);
  return {
    lines,
    log: new Log({ format: "json", level: "info", now: () => NOON, write, ...options }),
  };
}

Deno.test("a line is JSON, or text that quotes only what needs it", () => {
  const expected = {
    json:
      '{"time":"2026-01-02T12:00:00.000Z","level":"warn","message":"Hello","url":"http://a/b","why":"a b","n":1}',
    text: '12:00:00 WARN  Hello url=http://a/b why="a b" n=1',
  };
  for (const [format, line] of Object.entries(expected)) {
    const { log, lines } = capture({ format });
    log.warn("Hello", { url: "http://a/b", why: "a b", n: 1, absent: undefined });
    assertEquals(lines, [line]);
  }
});

Deno.test("a level drops what is below it, but never an audit line", () => {
  const { log, lines } = capture({ level: "error" });
  const levelsWritten = () => {
    for (const method of ["debug", "info", "warn", "error", "audit"]) log[method]("Hello", {});
    return lines.splice(0).map((line) => JSON.parse(line).level);
  };
  assertEquals(levelsWritten(), ["error", "audit"]);
  log.configure({ level: "info" });
  assertEquals(levelsWritten(), ["info", "warn", "error", "audit"]);
});

Deno.test("a cause is logged once in ten minutes", () => {
  let now = NOON;
  const { log, lines } = capture({ now: () => now });
  for (const [seconds, cause] of [[0, "a"], [1, "a"], [1, "b"], [599, "a"], [600, "a"]]) {
    now = NOON + seconds * 1000;
    log.once(cause, "warn", `${cause} at ${seconds}`);
  }
  assertEquals(lines.map((line) => JSON.parse(line).message), ["a at 0", "b at 1", "a at 600"]);
});

Deno.test("an unforeseen error's detail stays in the log, under the id that the caller gets", () => {
  const { log, lines } = capture();
  const told = log.unexpected(new Error("a detail"));
  const { id, error } = JSON.parse(lines[0]);
  assertStringIncludes(told, id);
  assertStringIncludes(error, "a detail");
  assertFalse(told.includes("a detail"));
});

Deno.test("no text can break a line or act on a terminal, and JSON gives it back unchanged", async () => {
  const awkward = ["\n", "\r", "\x1b", "\x7f", "\x9b", "\u2028", "\u202e", "\u{e0041}"];
  const texts = fc.string({
    unit: fc.constantFrom(...awkward, "\\", '"', " ", "=", "a", "é", "😀"),
  });
  await fc.assert(
    fc.property(texts, fc.constantFrom("json", "text"), (text, format) => {
      const { log, lines } = capture({ format });
      log.info(text, { sub: text });
      assertEquals(awkward.filter((character) => lines[0].includes(character)), []);
      if (format === "json") {
        assertEquals([JSON.parse(lines[0]).message, JSON.parse(lines[0]).sub], [text, text]);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("audit lines", async (t) => {
  const schema = '{"word": {"type": "string", "maxLength": 20}}';
  await using nodeRed = await startNodeRed({
    flows: tab(
      tool("echo", { schema }),
      tool("broken", { schema }, "throw new Error(msg.payload.word);"),
      tool("gated", { groups: "ops" }),
      tool("ruled", { schema, rules: '[{"argument": "word", "notIn": ["please"]}]' }),
      tool("careful", { confirm: "true" }),
      resource("note://{id}", {}, 'msg.payload = "text"; return msg;'),
    ),
  });
  await using issuer = await startIssuer();
  await using gateway = await startGateway({
    nodeRed: nodeRedBlock(nodeRed),
    servers: { home: { auth: issuer.auth(debugAuth()) } },
  });
  const url = gateway.mcpUrl();
  const token = await issuer.token({ sub: "someone", client_id: "an-app" });
  const expired = await issuer.token({ exp: 1 });
  const auditOf = async (act) => {
    const before = gateway.log.length;
    await act();
    return gateway.log.slice(before).filter(({ level }) => level === "audit");
  };

  await t.step("a call has one, with who, what, why and how long", async () => {
    const [{ time, durationMs, ...line }, ...more] = await auditOf(() =>
      callTool(url, "echo", {}, { token })
    );
    assertEquals([line, ...more], [{
      level: "audit",
      message: "call",
      server: "home",
      kind: "tool",
      tool: "echo",
      sub: "someone",
      client: "an-app",
      decision: "allowed",
      outcome: "ok",
      reason: "no list restricts it",
    }]);
    assertEquals(new Date(time).toISOString(), time);
    assertEquals(typeof durationMs, "number");
  });

  await t.step("so has each refusal and failure, and none repeats an argument", async () => {
    const cases = [
      ["broken", "private", "allowed", "error", /reported an error/],
      ["gated", "private", "refused", "denied", /tool groups \[ops\]/],
      ["echo", "private".repeat(9), "refused", "invalid", /schema/],
      ["ruled", "private", "refused", "rule", /"word" must be one of "please"/],
      ["careful", "private", "refused", "unapproved", /needs approval/],
      ["made_up", "private", "refused", "unknown", /does not exist/],
    ];
    for (const [name, word, decision, outcome, reason] of cases) {
      const lines = await auditOf(() =>
        rpc(url, "tools/call", { name, arguments: { word } }, { token })
      );
      assertEquals(lines.map((line) => [line.tool, line.decision, line.outcome]), [[
        name,
        decision,
        outcome,
      ]]);
      assertMatch(lines[0].reason, reason);
    }
    const [read] = await auditOf(() => rpc(url, "resources/read", { uri: "note://private" }));
    assertEquals(read.tool, "note://{id}");
    assertEquals(gateway.logged("private"), []);
  });

  await t.step("listing has none, nor has a request without a token", async () => {
    assertEquals(await auditOf(() => rpc(url, "tools/list")), []);
    assertEquals(await auditOf(() => rpc(url, "tools/list", {}, { token: null })), []);
  });

  await t.step("a made-up name is cut short", async () => {
    const [{ tool }] = await auditOf(() => rpc(url, "tools/call", { name: "x".repeat(100_000) }));
    assertEquals(tool, `${"x".repeat(200)}…`);
  });

  await t.step("arguments are logged once the operator opts in", async () => {
    gateway.reload({ log: { arguments: true } });
    const [line] = await auditOf(() => callTool(url, "echo", { word: "private" }));
    assertEquals(line.arguments, { word: "private" });
  });

  await t.step(
    "failed sign-ins have one each until they flood, and are counted even then",
    async () => {
      gateway.reload({ limits: { failedSignInsPerMinute: 2 } });
      const lines = await auditOf(() =>
        Promise.all(
          Array.from({ length: 10 }, () => rpc(url, "tools/list", {}, { token: expired })),
        )
      );
      assertEquals(
        lines.map((
          { message, decision, outcome, address },
        ) => [message, decision, outcome, address]),
        Array(2).fill(["sign-in", "refused", "expired", "127.0.0.1"]),
      );
      assertEquals(gateway.logged("Too many refusals").length, 1);
      assertStringIncludes(
        await (await fetch(`${gateway.internalUrl}/metrics`)).text(),
        'reason="expired"} 10\n',
      );
    },
  );

  await t.step("no line holds a token or a secret", () => {
    for (
      const secret of [
        SECRET,
        DEBUG_TOKEN,
        ...token.split(".").slice(1),
        ...expired.split(".").slice(1),
      ]
    ) {
      assertEquals(gateway.logged(secret), []);
    }
  });
});

Deno.test("the program logs JSON lines to a pipe", async () => {
  using workspace = new Workspace({
    servers: { home: { auth: debugAuth(), builtins: { echo_tool: {} } } },
  });
  await using child = await workspace.serve();
  await callTool(workspace.mcpUrl(), "echo_tool", { message: "hi" });
  await until("the audit line", () => child.output.includes("echo_tool"));
  const lines = child.lines.map((line) => JSON.parse(line));
  assert(lines.some(({ level, tool }) => level === "audit" && tool === "echo_tool"));
});
