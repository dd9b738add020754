import { assert, assertEquals, assertFalse, assertStringIncludes } from "assert";
import { tab, tool } from "../support/flows.ts";
import { debugAuth, nodeRedBlock } from "../support/config.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, post, rpc, toolNames } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { statusOf } from "../support/process.ts";

const PUBLIC = "https://mcp.example.com";
const RESOURCE = "/.well-known/oauth-protected-resource/mcp/home";
const AUTHORIZATION = "/.well-known/oauth-authorization-server/mcp/home";
const DISCOVERY = "/.well-known/openid-configuration";

const start = (server, now) => startGateway({ publicUrl: PUBLIC, servers: { home: server } }, now);
const read = async (gateway, path, headers) =>
  await (await fetch(gateway.url + path, { headers })).json();
const statusWith = async (gateway, token) =>
  (await rpc(gateway.mcpUrl(), "ping", {}, { token: await token })).status;
const register = (gateway, body) =>
  post(`${gateway.mcpUrl()}/oauth/register`, body, { token: null });
const scopeOf = ({ headers }) =>
  /scope="(.*?)"/.exec(headers.get("www-authenticate"))[1].split(" ");

Deno.test("the challenge leads to the metadata, in both forms, whatever host the request names", async () => {
  await using issuer = await startIssuer();
  await using gateway = await start({ name: "Home", auth: issuer.auth() });
  const headers = { "x-forwarded-host": "evil.example.com", "x-forwarded-proto": "http" };
  const challenge = (await post(gateway.mcpUrl(), {}, { token: null, headers })).headers.get(
    "www-authenticate",
  );
  assertEquals(
    challenge,
    `Bearer resource_metadata="${PUBLIC}${RESOURCE}", scope="openid profile email"`,
  );
  for (const path of [RESOURCE, `${RESOURCE}/`, "/mcp/home/.well-known/oauth-protected-resource"]) {
    assertEquals(await read(gateway, path, headers), {
      resource: `${PUBLIC}/mcp/home`,
      resource_name: "Home",
      authorization_servers: [issuer.url],
      scopes_supported: ["openid", "profile", "email"],
      bearer_methods_supported: ["header"],
    });
  }
  for (
    const path of [
      AUTHORIZATION,
      "/mcp/home/.well-known/oauth-authorization-server",
      "/mcp/home/oauth/register",
    ]
  ) {
    assertEquals(await statusOf(gateway.url + path), 404, "the shim is off by default");
  }
  for (const path of ["/", "/healthz", "/metrics", "/mcp/other", `${RESOURCE}x`]) {
    assertEquals(await statusOf(gateway.url + path), 404);
  }
});

Deno.test("an issuer works with or without a final slash, and the provider's spelling is published", async () => {
  await using issuer = await startIssuer();
  for (const own of [issuer.url, `${issuer.url}/`]) {
    for (const typed of [issuer.url, `${issuer.url}/`]) {
      issuer.metadata = { issuer: own };
      await using gateway = await start({ auth: issuer.auth({ issuer: typed }) });
      assertEquals((await read(gateway, RESOURCE)).authorization_servers, [own]);
      assertEquals(await statusWith(gateway, issuer.token({ iss: own })), 200);
      assertEquals(await statusWith(gateway, issuer.token({ iss: `${issuer.url}/realm` })), 401);
    }
  }
});

Deno.test("while discovery fails PocketID's paths stand in, and it is tried again", async () => {
  await using issuer = await startIssuer();
  issuer.routes[DISCOVERY] = () => new Response(null, { status: 502 });
  issuer.routes["/.well-known/jwks.json"] = () =>
    Response.json({ keys: issuer.keys.map(({ jwk }) => jwk) });
  let time = Date.now();
  await using gateway = await start({ auth: issuer.auth({ dcrShim: true }) }, () => time);
  assertEquals((await read(gateway, AUTHORIZATION)).token_endpoint, `${issuer.url}/api/oidc/token`);
  assertEquals(await statusWith(gateway, issuer.token()), 200);
  assertEquals([issuer.count(DISCOVERY), gateway.logged("answered with status 502").length], [
    1,
    1,
  ]);

  delete issuer.routes[DISCOVERY];
  time += 3_000;
  assertEquals((await read(gateway, AUTHORIZATION)).token_endpoint, `${issuer.url}/token`);
});

Deno.test("RFC 8414 metadata serves where there is no OpenID discovery", async () => {
  await using issuer = await startIssuer();
  const iss = `${issuer.url}/tenant`;
  issuer.routes["/.well-known/oauth-authorization-server/tenant"] = () => {
    return Response.json({ issuer: iss, jwks_uri: `${issuer.url}/jwks` });
  };
  await using gateway = await start({ auth: issuer.auth({ issuer: iss }) });
  assertEquals(await statusWith(gateway, issuer.token({ iss })), 200);
});

Deno.test("metadata of another issuer, a redirect and an oversized answer are not used", async () => {
  await using issuer = await startIssuer();
  await using elsewhere = await startIssuer();
  const problems = [
    [
      "calls itself",
      () => Response.json({ issuer: elsewhere.url, jwks_uri: `${issuer.url}/jwks` }),
    ],
    ["status 302", () => Response.redirect(elsewhere.url + DISCOVERY)],
    ["larger than", () => new Response(" ".repeat(2_000_000))],
    ["no JSON object", () => new Response("<html>")],
  ];
  for (const [cause, answer] of problems) {
    issuer.routes[DISCOVERY] = answer;
    await using gateway = await start({ auth: issuer.auth() });
    assertEquals(await statusWith(gateway, issuer.token()), 503);
    assertEquals(gateway.logged(cause).length, 1, cause);
  }
  assertEquals(elsewhere.requests, []);
});

Deno.test("keys on another host need allowHosts", async () => {
  await using issuer = await startIssuer();
  await using keyHost = await startIssuer();
  issuer.metadata = { jwks_uri: `${keyHost.url}/jwks` };
  const token = await keyHost.token({ iss: issuer.url });
  await using closed = await start({ auth: issuer.auth() });
  assertEquals([await statusWith(closed, token), keyHost.requests], [503, []]);
  assert(closed.logged(`add 127.0.0.1:${keyHost.port} to auth.allowHosts`).length > 0);
  await using open = await start({ auth: issuer.auth({ allowHosts: keyHost.url }) });
  assertEquals(await statusWith(open, token), 200);
});

Deno.test("with fetchUrl the provider is reached there, and only its public addresses are published", async () => {
  await using issuer = await startIssuer();
  // Nothing listens on this one, and it is never contacted.
  const outside = "https://127.0.0.1:9";
  const iss = `${outside}/realms/home`;
  for (
    const [fetchUrl, prefix] of [[issuer.url, "/realms/home"], [`${issuer.url}/inner`, "/inner"]]
  ) {
    issuer.routes = {
      [prefix + DISCOVERY]: ({ headers }) =>
        Response.json({
          issuer: `${headers.get("x-forwarded-proto")}://${
            headers.get("x-forwarded-host")
          }/realms/home`,
          authorization_endpoint: `${iss}/auth`,
          token_endpoint: `${issuer.url}${prefix}/token`,
          jwks_uri: `${outside}/jwks`,
        }),
    };
    await using gateway = await start({
      auth: issuer.auth({ issuer: iss, fetchUrl, dcrShim: true }),
    });
    assertEquals(await statusWith(gateway, issuer.token({ iss })), 200);
    assertEquals(await statusWith(gateway, issuer.token()), 401);
    const { authorization_endpoint, token_endpoint } = await read(gateway, AUTHORIZATION);
    assertEquals([authorization_endpoint, token_endpoint], [`${iss}/auth`, `${iss}/token`]);
  }
});

Deno.test("the shim names the gateway, relays the provider, and hands out one public client", async () => {
  await using issuer = await startIssuer();
  issuer.metadata = { code_challenge_methods_supported: undefined };
  await using gateway = await start({ auth: issuer.auth({ dcrShim: true }) });
  assertEquals((await read(gateway, RESOURCE)).authorization_servers, [`${PUBLIC}/mcp/home`]);
  const metadata = await read(gateway, AUTHORIZATION);
  assertEquals(await read(gateway, "/mcp/home/.well-known/oauth-authorization-server"), metadata);
  assertEquals(
    [metadata.issuer, metadata.authorization_endpoint, metadata.registration_endpoint],
    [`${PUBLIC}/mcp/home`, `${issuer.url}/auth`, `${PUBLIC}/mcp/home/oauth/register`],
  );
  assertEquals(metadata.code_challenge_methods_supported, ["S256"]);
  assertFalse(metadata.client_id_metadata_document_supported);

  const redirect_uris = ["cursor://anysphere.cursor-mcp/oauth/callback", "http://127.0.0.1:33418/"];
  const { status, body } = await register(gateway, {
    redirect_uris,
    token_endpoint_auth_method: "client_secret_post",
  });
  assertEquals([status, body.client_id, body.token_endpoint_auth_method], [201, "mcp", "none"]);
  assertEquals([body.redirect_uris, body.client_secret], [redirect_uris, undefined]);
  for (
    const [sent, error] of [["[", "invalid_client_metadata"], [
      { redirect_uris: ["/x"] },
      "invalid_redirect_uri",
    ]]
  ) {
    const refusal = await register(gateway, sent);
    assertEquals([refusal.status, refusal.body.error], [400, error]);
  }
  assertEquals([gateway.logged("MCP DCR fallback"), gateway.logged("RFC 9207")], [[], []]);
});

Deno.test("the shim mirrors CIMD, logs a fallback, and warns of a provider that sends iss", async () => {
  await using issuer = await startIssuer();
  issuer.metadata = {
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  };
  await using gateway = await start({ auth: issuer.auth({ dcrShim: true }) });
  assertEquals(gateway.logged("RFC 9207").length, 1);
  assert((await read(gateway, AUTHORIZATION)).client_id_metadata_document_supported);
  await register(gateway, { redirect_uris: ["http://localhost/"] });
  assertEquals(gateway.logged("MCP DCR fallback").length, 1);
});

Deno.test("a long advertised scope covers the short one, and offline_access is never required", async () => {
  await using issuer = await startIssuer();
  await using gateway = await start({
    auth: issuer.auth({ advertisedScopes: ["api://app/use", "offline_access"] }),
    access: { scopes: "use" },
    builtins: { echo_tool: {} },
  });
  assertEquals(scopeOf(await post(gateway.mcpUrl(), {}, { token: null })), [
    "api://app/use",
    "offline_access",
  ]);
  assertEquals(await toolNames(gateway.mcpUrl(), { token: await issuer.token({ scp: "use" }) }), [
    "echo_tool",
  ]);
  assertEquals(
    await toolNames(gateway.mcpUrl(), { token: await issuer.token({ scp: "offline_access" }) }),
    [],
  );
});

Deno.test("tools' scopes join the challenge, unless stepUp asks for them later", async () => {
  await using issuer = await startIssuer();
  const both = { server: "home, later" };
  await using nodeRed = await startNodeRed({
    flows: tab(
      tool("one", { ...both, scopes: "a" }),
      tool("two", { ...both, scopes: "b", groups: "ops" }),
    ),
  });
  const auth = issuer.auth({ advertisedScopes: "openid" });
  await using gateway = await startGateway({
    nodeRed: nodeRedBlock(nodeRed),
    servers: {
      home: { auth, access: { scopes: "use" } },
      later: { auth, access: { scopes: "use", stepUp: true } },
    },
  });
  const [home, later] = [gateway.mcpUrl(), gateway.mcpUrl("later")];
  assertEquals(scopeOf(await post(home, {}, { token: null })), ["openid", "use", "a", "b"]);
  assertEquals(scopeOf(await post(later, {}, { token: null })), ["openid", "use"]);

  const token = await issuer.token({ scope: "use" });
  assertEquals([await toolNames(home, { token }), await toolNames(later, { token })], [[], [
    "one",
  ]]);
  assertStringIncludes((await callTool(home, "one", {}, { token })).text, "tool scopes [a]");
  for (const revision of ["2025-11-25", "2026-07-28"]) {
    const stepUp = await rpc(later, "tools/call", { name: "one" }, { token, revision });
    assertEquals([stepUp.status, scopeOf(stepUp)], [403, ["openid", "use", "a"]]);
    assertStringIncludes(stepUp.headers.get("www-authenticate"), 'error="insufficient_scope"');
  }
  assert(
    (await callTool(later, "two", {}, { token })).isError,
    "more scope would not help, so none is asked for",
  );
  assertFalse(
    (await callTool(later, "one", {}, { token: await issuer.token({ scope: "use a" }) })).isError,
  );
});

Deno.test("with filterHost, servers share a path and an unknown host gets 404", async () => {
  const server = (name) => ({
    path: "x",
    publicUrl: `https://${name}.example.com`,
    filterHost: true,
    auth: debugAuth(),
  });
  await using gateway = await startGateway({
    trustedProxies: "10.0.0.1",
    servers: { a: server("a"), b: server("b") },
  });
  async function resourceAt(host, forwarded, peer = "10.0.0.2") {
    const headers = forwarded ? { "x-forwarded-host": forwarded } : {};
    const request = new Request(`http://${host}/.well-known/oauth-protected-resource/mcp/x`, {
      headers,
    });
    return (await (await gateway.gateway.handlePublic(request, peer)).json()).resource;
  }
  assertEquals(await resourceAt("a.example.com"), "https://a.example.com/mcp/x");
  assertEquals(await resourceAt("B.example.com:8443"), "https://b.example.com/mcp/x");
  assertEquals(await resourceAt("c.example.com"), undefined);
  assertEquals(await resourceAt("c.example.com", "a.example.com"), undefined);
  assertEquals(
    await resourceAt("c.example.com", "a.example.com", "10.0.0.1"),
    "https://a.example.com/mcp/x",
  );
});
