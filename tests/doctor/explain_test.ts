import {
  assert,
  assertEquals,
  assertFalse,
  assertMatch,
  assertStringIncludes,
  assertThrows,
} from "assert";
import { tokenIn } from "../../src/cli/explain.ts";
import { explainAccess } from "../../src/doctor/explain.ts";
import { formatExplanation } from "../../src/doctor/explain_report.ts";
import { Workspace } from "../support/cli.ts";
import {
  checkedConfig,
  configFile,
  DEBUG_TOKEN,
  debugAuth,
  nodeRedBlock,
} from "../support/config.ts";
import { prompt, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { createKey, startIssuer } from "../support/issuer.ts";
import { connect } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { suite } from "../support/suite.ts";

const FLOWS = tab(
  tool("search"),
  tool("request", { groups: "media" }),
  tool("erase", { groups: "media", scopes: "write" }),
  tool("restart", {
    schema: { container: { type: "string" } },
    rules: [{ argument: "container", notIn: ["web"], groups: ["ops"] }],
    confirm: true,
  }),
  tool("hidden"),
  tool("broken", { schema: "[1]" }),
  prompt("review"),
);

const verdicts = ({ tools }) =>
  Object.fromEntries(tools.map(({ name, verdict }) => [name, verdict]));

function explainWith(keys, subject) {
  const config = checkedConfig(configFile(keys));
  return explainAccess(config, config.servers, subject, fetch);
}

const test = suite("explain", async (stack) => {
  const nodeRed = stack.use(await startNodeRed({ flows: FLOWS }));
  const issuer = stack.use(await startIssuer());
  const home = {
    auth: issuer.auth(debugAuth(["staff", "admin"])),
    access: { groups: ["staff"] },
    allow: ["search", "request", "erase", "restart", "broken", "review", "echo_tool"],
    builtins: { echo_tool: { groups: ["admin"] } },
  };
  const keys = (more = {}) => ({
    nodeRed: nodeRedBlock(nodeRed),
    servers: { home: { ...home, ...more } },
  });
  const explainToken = async (token, more) => (await explainWith(keys(more), { token })).servers[0];
  const workspace = stack.use(new Workspace(keys()));
  return { issuer, keys, explainToken, workspace };
});

test("gives each tool a line, with the deciding list and what the caller has", async ({ workspace }) => {
  const { code, stdout } = await workspace.run([
    "explain",
    "--groups",
    "staff, media",
    "--scopes",
    "read openid",
  ]);
  assertEquals(code, 0);
  const lines = stdout.trim().split("\n").map((line) => line.trim().replace(/ +/g, " "));
  const has = "the caller has the groups [staff, media]";
  assertEquals(lines.slice(1, -1), [
    "The caller has the groups [staff, media] and the scopes [read, openid].",
    `denied echo_tool it needs one of the tool groups [admin]; ${has}`,
    "denied erase it needs one of the tool scopes [write]; " +
    "the caller has the scopes [read, openid]",
    "absent hidden it is not in the server's allow list",
    "allowed request it takes one of the server groups [staff] and one of the tool groups " +
    `[media]; ${has}`,
    `allowed restart it takes one of the server groups [staff]; ${has}; ` +
    '"container" must be one of "web", except for the groups [ops]; ' +
    "the user must confirm each call",
    `allowed review (prompt) it takes one of the server groups [staff]; ${has}`,
    `allowed search it takes one of the server groups [staff]; ${has}`,
  ]);
  assertMatch(lines.at(-1), /^held-back broken node in_broken: Its field "Arguments"/);
});

test("agrees with what a serving gateway lists, with and without stepUp", async ({ issuer, keys, explainToken }) => {
  for (const stepUp of [false, true]) {
    const more = { access: { groups: ["staff"], stepUp } };
    await using gateway = await startGateway(keys(more));
    const groupings = [[], ["media"], ["staff"], ["staff", "media"], ["staff", "admin"]];
    for (
      const claims of groupings.flatMap((groups) => [{ groups }, { groups, scope: "write" }])
    ) {
      const token = await issuer.token(claims);
      await using client = await connect(gateway.mcpUrl(), { token });
      const { tools } = await explainToken(token, more);
      const shown = tools.filter(({ kind, verdict }) =>
        kind === "tool" && /allowed|step-up/.test(verdict)
      );
      assertEquals(
        shown.map(({ name }) => name),
        (await client.listTools()).tools.map(({ name }) => name),
      );
    }
    const erase =
      verdicts(await explainToken(await issuer.token({ groups: ["staff", "media"] }), more))
        .erase;
    assertEquals(erase, stepUp ? "step-up" : "denied");
  }
});

test("shows each step for a token beside a serving gateway, and never the token", async ({ issuer, workspace }) => {
  await using _serving = await workspace.serve();
  const token = await issuer.token({
    sub: "ada",
    azp: "claude",
    groups: ["staff"],
    email: "ada@example.com",
  });
  const { code, stdout, stderr } = await workspace.run(["explain", "--json"], {
    stdin: `\uFEFFBearer ${token}\r\n`,
  });
  assertEquals(code, 0, stderr);
  const { ok, servers: [explained] } = JSON.parse(stdout);
  assert(ok && explained.token.accepted);
  const steps = ["format", "issuer", "signature", "expiry", "audience", "subject", "groups"];
  assertEquals(explained.token.steps.map(({ step }) => step), steps);
  assertEquals(explained.caller, {
    sub: "ada",
    client: "claude",
    groups: ["staff"],
    scopes: [],
  });
  const { allowed, lists } = explained.tools.find(({ name }) => name === "request");
  assertFalse(allowed);
  assertEquals(lists, [{
    name: "tool groups",
    of: "groups",
    anyOf: ["media"],
    callerHas: ["staff"],
  }]);
  for (const secret of [...token.split("."), "ada@example.com"]) {
    assertFalse(
      (stdout + stderr).includes(secret),
    );
  }
});

test("exits 1 at the step that refuses a token, with the fix and no tools", async ({ issuer, workspace }) => {
  const { code, stdout } = await workspace.run(["explain"], {
    stdin: await issuer.token({ aud: "account" }),
  });
  assertEquals(code, 1);
  assertMatch(
    stdout,
    /ok +expiry .*\n +FAIL +The token's audience is "account".*\n +→ .*audience mapper/,
  );
  assertFalse(stdout.includes("search"));
});

test("names each kind of refusal", async ({ issuer, explainToken }) => {
  const tokens = {
    opaque: "not-a-jwt",
    issuer: await issuer.token({ iss: `${issuer.url}/other` }),
    expired: await issuer.token({ exp: 1 }),
    "unknown-key": await issuer.token({}, {}, await createKey("ES256")),
  };
  for (const [code, token] of Object.entries(tokens)) {
    const explained = await explainToken(token);
    assertEquals([explained.token.refusal.code, explained.caller, explained.tools], [
      code,
      undefined,
      [],
    ]);
  }
});

test("says where missing groups may be, and reads them from userinfo when that is on", async ({ issuer, explainToken }) => {
  const token = await issuer.token({ groups: undefined });
  const without = await explainToken(token);
  assertStringIncludes(without.token.steps.at(-1).finding, "auth.userinfo: true");
  assertEquals(verdicts(without).search, "denied");
  issuer.routes["/userinfo"] = () => Response.json({ sub: "user", groups: ["staff"] });
  assertEquals(
    verdicts(await explainToken(token, { auth: issuer.auth({ userinfo: true }) })).search,
    "allowed",
  );
});

test("takes the debug token", async ({ explainToken }) => {
  const explained = await explainToken(DEBUG_TOKEN);
  assertEquals([explained.caller.scopes, verdicts(explained).echo_tool], ["every", "allowed"]);
});

test("keeps a token's text from acting on the terminal", async ({ issuer, keys }) => {
  const hostile = "x\u001b[2J\n  allowed  forged\u009b\u202e";
  const token = await issuer.token({
    sub: hostile,
    azp: hostile,
    groups: [hostile],
    scope: "\u0007",
  });
  const text = formatExplanation(await explainWith(keys(), { token }));
  assertStringIncludes(text, "x\\u001b[2J\\u000a  allowed  forged\\u009b\\u202e");
  assertFalse(/[\p{Cc}\p{Cf}]/u.test(text.replaceAll("\n", "")));
  assertFalse(/^ +allowed/m.test(text));
});

test("explains every server, and a token for one is refused at the other", async ({ issuer }) => {
  const file = configFile({
    servers: { home: { auth: issuer.auth() }, media: { auth: issuer.auth() } },
  });
  const token = await issuer.token({ aud: [`http://${file.listen}/mcp/media`, "mcp"] });
  const { ok, servers } = await explainWith(file, { token });
  assert(ok);
  assertEquals(servers.map(({ server, token }) => [server, token.accepted]), [["home", false], [
    "media",
    true,
  ]]);
});

test("fails and says so when Node-RED cannot be read, and still explains the built-in tools", async ({ issuer, keys }) => {
  const away = { ...keys(), nodeRed: nodeRedBlock(issuer) };
  const explanation = await explainWith(away, { groups: ["staff", "admin"], scopes: [] });
  assertFalse(explanation.ok);
  assertEquals(verdicts(explanation.servers[0]), { echo_tool: "allowed" });
  assertMatch(formatExplanation(explanation), /tools of flows are missing.*status 404/);
});

test("wants a caller, who may have no groups", async ({ workspace }) => {
  const nobody = await workspace.run(["explain"]);
  assertEquals([nobody.code, nobody.stdout], [2, ""]);
  assertStringIncludes(nobody.stderr, "--groups");
  const { stdout } = await workspace.run(["explain", "--groups", ""]);
  assertMatch(
    stdout,
    /denied +search +it needs one of the server groups \[staff\]; the caller has no groups/,
  );
  const flood = await workspace.run(["explain"], { stdin: "x".repeat(200_000) });
  assertEquals(flood.code, 2);
  assertStringIncludes(flood.stderr, "more than 131072 bytes");
});

Deno.test("explain takes a token as people copy it", () => {
  const copies = [
    "a.b.c",
    " a.b.c\r\n",
    '"a.b.c"\n',
    "bearer a.b.c",
    "'Authorization: Bearer a.b.c'",
    "a.b\r\n  .c",
  ];
  for (const copy of copies) assertEquals(tokenIn(copy), "a.b.c");
  assertThrows(() => tokenIn('{"access_token": "a.b.c"}'), Error, "jq -r .access_token");
  assertThrows(() => tokenIn(" \n"), Error, "Say whom");
});
