// claude.ai and ChatGPT cannot run here. These are the requests that their makers describe.

import { assert, assertEquals, assertStringIncludes } from "assert";
import { HOUR_MS } from "../../src/net/time.ts";
import { startHousehold } from "../support/household.ts";
import { callTool, MODERN, rpc } from "../support/mcp.ts";
import { allow } from "../support/oauth_app.ts";
import { storeTest } from "../support/store.ts";

const HOSTED = [{
  name: "Claude",
  redirects: [
    "https://claude.ai/api/mcp/auth_callback",
    "https://claude.com/api/mcp/auth_callback",
  ],
  id: "https://claude.ai/oauth/mcp-oauth-client-metadata",
  authentication: { token_endpoint_auth_method: "none" },
}, {
  name: "ChatGPT",
  redirects: [
    "https://chatgpt.com/connector_platform_oauth_redirect",
    "https://chatgpt.com/connector/oauth/a1B2",
  ],
  id: "https://chatgpt.com/oauth/client.json",
  authentication: {
    token_endpoint_auth_method: "private_key_jwt",
    token_endpoint_auth_methods_supported: ["private_key_jwt", "none"],
  },
}];

storeTest("the documented requests of hosted clients", async (store, t) => {
  await using home = await startHousehold(store, { publicUrl: "https://mcp.example.com" });
  const [ada, url] = [await home.member(), home.gateway.mcpUrl()];
  const getJson = async (address) => (await fetch(home.route(new URL(address)))).json();

  await t.step("find the authorization server from a 401", async () => {
    const { status, headers } = await rpc(url, "server/discover", {}, {
      token: null,
      revision: MODERN,
    });
    assertEquals(status, 401);
    const resource = await getJson(
      /resource_metadata="(.*?)"/.exec(headers.get("www-authenticate"))[1],
    );
    assertEquals(resource.resource, "https://mcp.example.com/mcp/home");
    const [issuer] = resource.authorization_servers;
    const server = await getJson(`${issuer}/.well-known/oauth-authorization-server`);
    assertEquals([server.issuer, server.code_challenge_methods_supported], [issuer, ["S256"]]);
    assert(server.client_id_metadata_document_supported && server.registration_endpoint);
    assert(server.token_endpoint_auth_methods_supported.includes("none"));
  });

  async function signInCallAndRefresh(app) {
    const back = await allow(ada, app.authorizeUrl({ scope: "offline_access" }));
    assertEquals([back.get("state"), back.get("iss")], ["the-state", home.origin]);
    const first = (await app.exchange(back.get("code"))).body;
    const call = (token) =>
      callTool(url, "echo_tool", { message: "hi" }, { token, revision: MODERN });
    assertEquals((await call(first.access_token)).text, "HI");
    home.skippedMs += HOUR_MS;
    assertEquals(await home.statusOf(first.access_token), 401);
    const second = (await app.refresh(first.refresh_token, { resource: app.resource })).body;
    assertEquals((await call(second.access_token)).text, "HI");
  }

  for (const { name, redirects, id, authentication } of HOSTED) {
    await t.step(`${name} signs in by its metadata document`, async () => {
      const document = {
        client_id: id,
        client_name: `${name}, as published`,
        redirect_uris: redirects,
      };
      await using host = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
        return Response.json({ ...document, ...authentication });
      });
      home.gateway.documents.set(id, `http://127.0.0.1:${host.addr.port}/`);
      const app = Object.assign(home.app(), { id, redirectUri: redirects[0] });
      assertStringIncludes((await ada.get(app.authorizeUrl())).text, document.client_name);
      await signInCallAndRefresh(app);
    });

    await t.step(`${name} signs in by registration, even if it asks for a secret`, async () => {
      for (const redirectUri of redirects) {
        const app = Object.assign(home.app(), { redirectUri });
        const asked = { client_name: name, token_endpoint_auth_method: "client_secret_post" };
        assertEquals((await app.register(asked)).body.token_endpoint_auth_method, "none");
        await signInCallAndRefresh(app);
      }
    });
  }

  await t.step("a client whose registration is gone is told to register again", async () => {
    const app = home.app();
    await app.register();
    const errorFor = async (client_id) => {
      const { status, body } = await app.refresh("from-before-a-restore", { client_id });
      return [status, body.error];
    };
    assertEquals(await errorFor(crypto.randomUUID()), [401, "invalid_client"]);
    for (const id of [app.id, HOSTED[0].id]) {
      assertEquals(await errorFor(id), [400, "invalid_grant"]);
    }
  });
});
