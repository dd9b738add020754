import { assert, assertEquals, assertFalse, assertStringIncludes } from "assert";
import { base64url, SignJWT } from "jose";
import { DEBUG_TOKEN } from "../support/config.ts";
import { startGateway } from "../support/gateway.ts";
import { createKey, startIssuer } from "../support/issuer.ts";
import { callTool, rpc, toolNames } from "../support/mcp.ts";
import { until } from "../support/process.ts";

const CIMD = "https://client.example.com/metadata.json";

/** A server whose one tool needs the group staff, on a clock that the test moves. */
async function setUp(issuer, auth = {}, access = {}, keys = {}) {
  const clock = { offset: 0 };
  const server = {
    auth: issuer.auth(auth),
    access,
    builtins: { echo_tool: { groups: ["staff"] } },
  };
  const gateway = await startGateway(
    { limits: { requestsPerMinute: 0 }, ...keys, servers: { home: server, other: server } },
    () => Date.now() + clock.offset,
  );
  /** "ok", or the status with the code from the audit line. */
  async function outcome(token, path = "home") {
    const { status } = await rpc(gateway.mcpUrl(path), "ping", {}, { token: await token });
    return status === 200
      ? "ok"
      : `${status} ${gateway.log.findLast((line) => line.message === "sign-in").outcome}`;
  }
  const isStaff = async (token) =>
    (await toolNames(gateway.mcpUrl(), { token: await token })).length === 1;
  return Object.assign(gateway, { clock, outcome, isStaff });
}

const encode = (value) => base64url.encode(JSON.stringify(value));
const now = () => Math.floor(Date.now() / 1000);

Deno.test("each kind of bad token gets 401 and a log line of its own, once, without the token", async () => {
  await using issuer = await startIssuer();
  await using gateway = await setUp(issuer);
  const good = await issuer.token();
  const [header, payload, signature] = good.split(".");
  const cases = [
    ["opaque", "an-opaque-token-0123456789", "JWT access tokens"],
    ["encrypted", "aaaaaaaa.bbbbbbbb.cccccccc.dddddddd.eeeeeeee", "turn token encryption off"],
    ["malformed", "aaaaaaaa.bbbbbbbb.cccccccc", "well-formed"],
    ["too-long", "a".repeat(33_000), "fewer claims"],
    ["unsigned", `${encode({ alg: "none" })}.${payload}.`, "signing key"],
    [
      "symmetric",
      await new SignJWT({}).setProtectedHeader({ alg: "HS256" }).sign(new Uint8Array(32)),
      "HS256",
    ],
    ["algorithm", `${encode({ alg: ["RS256"] })}.${payload}.${signature}`, "sign with one of"],
    [
      "issuer",
      await issuer.token({ iss: "https://sts.windows.net/tenant/" }),
      `auth.issuer is "${issuer.url}"`,
    ],
    ["unknown-key", await issuer.token({}, {}, await createKey()), "does not publish"],
    [
      "signature",
      `${header}.${(await issuer.token({ sub: "root" })).split(".")[1]}.${signature}`,
      "signature",
    ],
    ["expired", await issuer.token({ exp: now() - 1 }), "refresh"],
    ["not-yet-valid", await issuer.token({ nbf: now() + 600 }), "clocks"],
    ["no-expiry", await issuer.token({ exp: undefined }), "lifetime"],
    ["no-subject", await issuer.token({ sub: undefined }), "no sub"],
    ["not-access-token", await issuer.token({ token_use: "id" }), "access token"],
    ["sender-bound", await issuer.token({ cnf: { jkt: "x" } }), "DPoP"],
    ["audience", await issuer.token({ aud: "account", azp: "another" }), "audience mapper"],
  ];
  assertEquals(await gateway.outcome(good), "ok");
  for (const [code, token, advice] of cases) {
    assertEquals([await gateway.outcome(token), await gateway.outcome(token)], [
      `401 ${code}`,
      `401 ${code}`,
    ]);
    const lines = gateway.log.filter((line) => line.code === code);
    assertEquals(lines.length, 1, code);
    assertStringIncludes(lines[0].message, advice);
    assertEquals(gateway.logged(token), []);
  }
  assertStringIncludes(
    gateway.log.find(({ code }) => code === "issuer").message,
    "sts.windows.net/tenant",
  );

  const { body, headers } = await rpc(gateway.mcpUrl(), "ping", {}, { token: cases.at(-1)[1] });
  assertStringIncludes(headers.get("www-authenticate"), 'error="invalid_token"');
  assertFalse(JSON.stringify(body).includes("audience"));
});

Deno.test("ID tokens are refused however they say so, and access tokens pass", async () => {
  await using issuer = await startIssuer();
  await using gateway = await setUp(issuer);
  for (const claims of [{ typ: "ID" }, { typ: "Refresh" }, { type: "id-token" }]) {
    assertEquals(await gateway.outcome(issuer.token(claims)), "401 not-access-token");
  }
  assertEquals(
    await gateway.outcome(issuer.token({}, { typ: "logout+jwt" })),
    "401 not-access-token",
  );
  assertEquals(
    await gateway.outcome(issuer.token({ typ: "Bearer", nbf: now() + 30 }, { typ: "at+jwt" })),
    "ok",
  );
});

Deno.test("every asymmetric family verifies, also without a kid", async () => {
  await using issuer = await startIssuer();
  issuer.keys = await Promise.all(
    ["RS256", "RS256", "PS256", "ES256", "EdDSA"].map((alg) => createKey(alg)),
  );
  await using gateway = await setUp(issuer);
  for (const key of issuer.keys) {
    assertEquals(await gateway.outcome(issuer.token({}, {}, key)), "ok");
    assertEquals(await gateway.outcome(issuer.token({}, { kid: undefined }, key)), "ok");
  }
  assertEquals(
    await gateway.outcome(issuer.token({}, { kid: undefined }, await createKey())),
    "401 signature",
  );
});

Deno.test("the audience is the server's URL, one in audience, or clientId where audience is empty", async () => {
  await using issuer = await startIssuer();
  await using plain = await setUp(issuer);
  await using listed = await setUp(issuer, { audience: "api://home" });
  const cases = [
    [plain, { aud: plain.mcpUrl() }, true],
    [plain, { aud: ["x", `${plain.mcpUrl()}/`] }, true],
    [plain, { aud: "mcp" }, true],
    [plain, { aud: "MCP" }, false],
    [plain, { aud: plain.url }, false],
    [plain, { aud: `${plain.mcpUrl()}x` }, false],
    [plain, { aud: plain.mcpUrl("other") }, false],
    [plain, { aud: [plain.mcpUrl("other"), "mcp"] }, false],
    [plain, { aud: undefined }, false],
    [plain, { aud: [] }, false],
    [plain, { aud: [["mcp"]] }, false],
    [plain, { aud: "x", azp: "mcp", client_id: "mcp", token_use: "access" }, false],
    [plain, { aud: undefined, client_id: "mcp" }, false],
    [plain, { aud: undefined, token_use: "access", client_id: "mcp" }, true],
    [plain, { aud: undefined, token_use: "access", client_id: "another" }, false],
    [listed, { aud: "api://home" }, true],
    [listed, { aud: listed.mcpUrl() }, true],
    [listed, { aud: "mcp" }, false],
  ];
  for (const [gateway, claims, passes] of cases) {
    assertEquals(
      await gateway.outcome(issuer.token(claims)),
      passes ? "ok" : "401 audience",
      JSON.stringify(claims),
    );
  }
  const forOther = await issuer.token({ aud: plain.mcpUrl("other") });
  assertEquals([await plain.outcome(forOther, "other"), await plain.outcome(forOther)], [
    "ok",
    "401 audience",
  ]);
});

Deno.test("a CIMD audience needs the provider's word and the operator's", async () => {
  await using issuer = await startIssuer();
  await using unadvertised = await setUp(issuer, { cimdClients: CIMD });
  issuer.metadata = { client_id_metadata_document_supported: true };
  await using unlisted = await setUp(issuer);
  await using listed = await setUp(issuer, { cimdClients: CIMD });
  await using any = await setUp(issuer, { cimdClients: "any" }, {}, {
    publicUrl: "https://mcp.example.com",
  });
  const token = (aud, sub = "user") => issuer.token({ aud, sub });

  assertEquals(await unadvertised.outcome(token(CIMD)), "401 audience");
  assertEquals(await unlisted.outcome(token(CIMD)), "401 audience");
  assertEquals(unlisted.logged("add it to auth.cimdClients").length, 1);
  assertEquals([await listed.outcome(token(CIMD)), await listed.outcome(token(CIMD, "second"))], [
    "ok",
    "ok",
  ]);
  assertEquals(listed.logged(`MCP CIMD client authenticated: ${CIMD}`).length, 1);
  assertEquals(await listed.outcome(token(`${CIMD}x`)), "401 audience");
  assertEquals(await any.outcome(token(`${CIMD}x`)), "ok");
  assertEquals(await any.outcome(token("http://client.example.com/metadata.json")), "401 audience");
  assertEquals(await any.outcome(token("https://mcp.example.com/mcp/other")), "401 audience");
  assert(any.logged("cimdClients is any").length > 0);
});

Deno.test("groups that are only in userinfo are hinted at, and pass with userinfo on", async () => {
  await using issuer = await startIssuer();
  let person = { sub: "user", groups: ["staff"], scope: "write" };
  issuer.routes["/userinfo"] = () =>
    typeof person === "number" ? new Response(null, { status: person }) : Response.json(person);
  await using without = await setUp(issuer);
  await using gateway = await setUp(issuer, { userinfo: true });
  await using scoped = await setUp(issuer, { userinfo: true }, { scopes: "write" });
  const token = (claims) =>
    issuer.token({ groups: undefined, jti: crypto.randomUUID(), ...claims });

  assertFalse(await without.isStaff(token()));
  assertEquals(without.logged("set auth.userinfo: true").length, 1);
  const one = await token();
  assertEquals(await Promise.all([1, 2, 3, 4].map(() => gateway.isStaff(one))), [
    true,
    true,
    true,
    true,
  ]);
  assert(await gateway.isStaff(one));
  assertEquals(issuer.count("/userinfo"), 1);

  assertEquals(await gateway.outcome(token({ aud: "another" })), "401 audience");
  assertEquals(await gateway.outcome("an-opaque-token"), "401 opaque");
  assertEquals(issuer.count("/userinfo"), 1, "userinfo is never a second chance");

  assertFalse(await gateway.isStaff(token({ groups: ["guest"] })), "the token's own claim wins");
  assertFalse(await scoped.isStaff(token()), "userinfo grants no scope");
  assert(await scoped.isStaff(token({ scope: "write" })));
  assertEquals(await gateway.outcome(token({ sub: "someone-else" })), "401 userinfo-subject");
  person = 401;
  assertEquals(await gateway.outcome(token()), "401 userinfo-refused");

  person = 500;
  const waiting = await token();
  assertEquals(await gateway.outcome(waiting), "503 userinfo-unavailable");
  person = { sub: "user", groups: "staff" };
  gateway.clock.offset += 6_000;
  assert(await gateway.isStaff(waiting));
});

Deno.test("the log names Entra's overflow, and an object where groups should be", async () => {
  await using issuer = await startIssuer();
  await using gateway = await setUp(issuer);
  await using keyed = await setUp(issuer, {}, { claimKeys: true });
  assertFalse(
    await gateway.isStaff(issuer.token({ groups: undefined, _claim_names: { groups: "src1" } })),
  );
  assertEquals(gateway.logged("overflow").length, 1);
  assertFalse(await gateway.isStaff(issuer.token({ groups: { staff: {} } })));
  assertEquals(gateway.logged("access.claimKeys").length, 1);
  assert(await keyed.isStaff(issuer.token({ groups: { staff: {} } })));
});

Deno.test("a new key is fetched at a bounded rate, and a withdrawn one ends its cached tokens", async () => {
  await using issuer = await startIssuer();
  await using gateway = await setUp(issuer);
  const old = await issuer.token();
  assertEquals(await gateway.outcome(old), "ok");
  await issuer.rotate(1);
  assertEquals([await gateway.outcome(issuer.token()), await gateway.outcome(old)], ["ok", "ok"]);
  assertEquals(issuer.count("/jwks"), 2);

  const strangers = await Promise.all(
    Array.from({ length: 30 }, (_, n) => issuer.token({}, { kid: `k${n}` })),
  );
  gateway.clock.offset += 6_000;
  const started = Date.now();
  for (const token of strangers) assertEquals(await gateway.outcome(token), "401 unknown-key");
  assert(issuer.count("/jwks") <= 3 + (Date.now() - started) / 5_000);

  issuer.keys.pop();
  gateway.clock.offset += 11 * 60_000;
  await until(
    "the withdrawn key to be noticed",
    async () => await gateway.outcome(old) === "401 unknown-key",
  );
});

Deno.test("while the provider is down, known keys work, and with none the answer is 503", async () => {
  await using issuer = await startIssuer();
  await using warm = await setUp(issuer);
  await issuer.stop();
  await using cold = await setUp(issuer, { debugToken: DEBUG_TOKEN, debugGroups: "staff" });
  const token = await issuer.token();

  warm.clock.offset += 11 * 60_000;
  warm.reload({ origins: "https://app.example.com" });
  await until(
    "the failed refresh",
    async () => await warm.outcome(token) && warm.logged("keys cannot be fetched")[0],
  );
  assertEquals(await warm.outcome(issuer.token({ sub: "second" })), "ok");
  assertEquals(await warm.outcome(issuer.token({}, { kid: "new" })), "503 keys-unavailable");

  const { status, headers } = await rpc(cold.mcpUrl(), "ping", {}, { token });
  assertEquals([status, headers.get("retry-after"), headers.get("www-authenticate")], [
    503,
    "10",
    null,
  ]);
  assertEquals(await callTool(cold.mcpUrl(), "echo_tool", { message: "a" }), {
    text: "A",
    isError: false,
  });

  issuer.start();
  cold.clock.offset += 3_000;
  assertEquals(await cold.outcome(token), "ok");
});

Deno.test("a token that expires while cached is refused from that second", async () => {
  await using issuer = await startIssuer();
  const exp = now() + 100;
  let time = exp * 1000 - 1;
  await using gateway = await startGateway(
    { servers: { home: { auth: issuer.auth() } } },
    () => time,
  );
  const token = await issuer.token({ exp });
  const status = async () => (await rpc(gateway.mcpUrl(), "ping", {}, { token })).status;
  assertEquals([await status(), await status()], [200, 200]);
  time++;
  assertEquals(await status(), 401);
});

Deno.test("the debug token is exact, is its server's alone, and start-up warns of it", async () => {
  await using gateway = await startGateway({
    servers: {
      home: { auth: { debugToken: DEBUG_TOKEN } },
      other: { auth: { debugToken: `${DEBUG_TOKEN}2` } },
    },
  });
  const status = async (token, path) =>
    (await rpc(gateway.mcpUrl(path), "ping", {}, { token })).status;
  assertEquals(await status(DEBUG_TOKEN), 200);
  for (
    const token of [DEBUG_TOKEN.slice(0, -1), DEBUG_TOKEN.repeat(2), DEBUG_TOKEN.toUpperCase(), ""]
  ) {
    assertEquals(await status(token), 401);
  }
  assertEquals(await status(DEBUG_TOKEN, "other"), 401);
  assertEquals(gateway.logged("servers.home.auth.debugToken lets whoever holds it").length, 1);
  assertEquals(gateway.logged(DEBUG_TOKEN), []);
});

Deno.test("after a long quiet time, the keys are fetched before any token passes", async () => {
  await using issuer = await startIssuer();
  await using gateway = await setUp(issuer);
  await using other = await setUp(issuer);
  const token = await issuer.token();
  assertEquals(await gateway.outcome(token), "ok");
  await issuer.rotate(0);
  for (const quiet of [gateway, other]) {
    quiet.clock.offset += 21 * 60_000;
    assertEquals(await quiet.outcome(token), "401 unknown-key");
  }
});

Deno.test("a token has one spelling, and a reload forgets it only if its server changed", async () => {
  await using issuer = await startIssuer();
  issuer.routes["/userinfo"] = () => Response.json({ sub: "user" });
  await using gateway = await setUp(issuer, { userinfo: true });
  const token = await issuer.token();
  assertEquals(await gateway.outcome(token), "ok");
  assertEquals(await gateway.outcome(token.replace(/.{4}$/, " $&")), "401 malformed");
  gateway.reload({ origins: "https://app.example.com" });
  assertEquals([await gateway.outcome(token), issuer.count("/userinfo")], ["ok", 1]);
  gateway.reload({ servers: { home: { auth: issuer.auth({ audience: "another" }) } } });
  assertEquals(await gateway.outcome(token), "401 audience");
});

Deno.test("an empty key list, and a CIMD token while discovery fails, get 503", async () => {
  await using issuer = await startIssuer();
  let keys = [];
  issuer.metadata = { client_id_metadata_document_supported: true };
  issuer.routes["/.well-known/openid-configuration"] = () => new Response(null, { status: 503 });
  issuer.routes["/.well-known/jwks.json"] = () => Response.json({ keys });
  await using gateway = await setUp(issuer, { cimdClients: CIMD });
  const token = await issuer.token({ aud: CIMD });
  assertEquals(await gateway.outcome(token), "503 keys-unavailable");
  keys = [issuer.keys[0].jwk];
  gateway.clock.offset += 3_000;
  assertEquals(await gateway.outcome(token), "503 metadata-unavailable");
  issuer.routes = {};
  gateway.clock.offset += 3_000;
  assertEquals(await gateway.outcome(token), "ok");
});
