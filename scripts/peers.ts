// `deno task peers`: the recipes of docs/how-to/providers.md, with the real providers in Chromium.

import { assertEquals, assertMatch, assertRejects, assertStringIncludes } from "assert";
import { parse } from "yaml";
import { inspect, launchBrowser } from "../tests/support/browser.ts";
import { Workspace } from "../tests/support/cli.ts";
import { configFile } from "../tests/support/config.ts";
import { PASSWORD } from "../tests/support/household.ts";
import { textOf } from "../tests/support/mcp.ts";
import { freePort } from "../tests/support/process.ts";
import { signIn, Wallet } from "../tests/support/sign_in.ts";
import { installPeers, startHomeAssistant, startKeycloak } from "./peers/programs.ts";

await installPeers();

/** What `init` prints, with one tool for the default group, `admin`, and no Node-RED. */
async function initialised(port, options, edit = () => {}) {
  const workspace = new Workspace();
  const publicUrl = `http://localhost:${port}`;
  const { stdout } = await workspace.run(["init", ...options, "--public-url", publicUrl]);
  const { nodeRed: _, internal: __, ...file } = parse(stdout);
  file.servers.home.builtins = { echo_tool: {} };
  edit(file);
  workspace.configure(configFile({ ...file, listen: `127.0.0.1:${port}` }));
  return Object.assign(workspace, { serverUrl: `${publicUrl}/mcp/home` });
}

/** The official client signs in, while `act` does the person's part. Returns their tools. */
async function toolsAfter(browser, { serverUrl }, act, clientId = undefined) {
  const returned = Promise.withResolvers();
  await using app = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    returned.resolve(new URL(url).searchParams);
    return new Response("Done");
  });
  await using page = await browser.newPage();
  const visit = async (url) => {
    await page.goto(url.href);
    await act(page);
    return returned.promise;
  };
  const redirectUrl = `http://127.0.0.1:${app.addr.port}/callback`;
  await using client = await signIn(serverUrl, new Wallet({ visit, redirectUrl, clientId }));
  const names = (await client.listTools()).tools.map(({ name }) => name);
  if (names.length > 0) {
    const echoed = await client.callTool({ name: "echo_tool", arguments: { message: "Hello" } });
    assertStringIncludes(textOf(echoed), "HELLO");
  }
  return names;
}

async function logIn(page, username) {
  await page.locator("input[name=username]").fill(username);
  await page.locator("input[name=password]").fill(PASSWORD);
  await page.keyboard.press("Enter");
}

/** From flowgate's sign-in page to Allow. It throws the page's words if there is no consent. */
const through = (provider, username) => async (page) => {
  const { origin } = new URL(page.url());
  await page.getByRole("button", { name: `Continue with ${provider}` }).click();
  await page.waitForURL((url) => url.origin !== origin);
  await page.locator("input[name=username]").waitFor();
  if (provider === "Home Assistant") await inspect(page, "home-assistant");
  await logIn(page, username);
  await page.waitForURL((url) => url.origin === origin);
  const text = await page.locator("main").innerText();
  if (!text.includes("Connect this app")) throw new Error(text);
  await page.getByRole("button", { name: "Allow" }).click();
};

Deno.test("Home Assistant", async (t) => {
  await using ha = await startHomeAssistant();
  await using browser = await launchBrowser();
  const options = ["--sign-in", "home-assistant", "--sign-in-url", ha.url];
  using workspace = await initialised(freePort(), options, ({ signIn }) => {
    signIn.providers.ha.admit.owner = "owners";
  });
  await using _gateway = await workspace.serve();
  const toolsOf = (name) => toolsAfter(browser, workspace, through("Home Assistant", name));

  await t.step("doctor finds it", async () => {
    assertMatch((await workspace.run(["doctor"])).stdout, /ok +provider +ha: Home Assistant/);
  });

  await t.step("each role gets its groups", async () => {
    assertEquals(await toolsOf("kim"), []);
    for (const name of ["ada", "olga"]) assertEquals(await toolsOf(name), ["echo_tool"]);
    const people = JSON.parse((await workspace.run(["people", "list", "--json"])).stdout);
    assertEquals(
      Object.fromEntries(people.map(({ displayName, groups }) => [displayName, groups])),
      {
        Kim: ["family"],
        Ada: ["family", "admin"],
        Olga: ["family", "admin", "owners"],
      },
    );
  });

  await t.step("no token is left there", async () => {
    await ha.process.stop();
    assertStringIncludes(ha.process.output, "refresh tokens: 0");
  });
});

Deno.test("Keycloak", async (t) => {
  const [port, otherPort] = [freePort(), freePort()];
  const mapper = (protocolMapper, config) => {
    return { name: protocolMapper, protocol: "openid-connect", protocolMapper, config };
  };
  const groups = (token) =>
    mapper("oidc-group-membership-mapper", {
      "claim.name": "groups",
      "full.path": "false",
      [token]: "true",
    });
  const user = (username, groups) => ({
    username,
    groups,
    // The console gives these to a new user, and an import does not.
    realmRoles: ["default-roles-home"],
    enabled: true,
    firstName: username,
    lastName: "Example",
    email: `${username}@example.com`,
    credentials: [{ type: "password", value: PASSWORD }],
  });
  const app = { clientId: "flowgate", clientSecret: "a-secret-of-the-test-realm" };
  await using keycloak = await startKeycloak({
    realm: "home",
    enabled: true,
    groups: [{ name: "admin" }, { name: "sales" }],
    users: [user("ada", ["/admin"]), user("eve", ["/sales"])],
    clients: [{
      clientId: app.clientId,
      secret: app.clientSecret,
      redirectUris: [`http://localhost:${port}/oauth/callback/sso`],
      protocolMappers: [groups("id.token.claim")],
    }, {
      clientId: "mcp",
      publicClient: true,
      attributes: { "pkce.code.challenge.method": "S256" },
      redirectUris: ["http://127.0.0.1/callback"],
      protocolMappers: [
        groups("access.token.claim"),
        mapper("oidc-audience-mapper", {
          "included.custom.audience": `http://localhost:${otherPort}/mcp/home`,
          "access.token.claim": "true",
        }),
      ],
    }],
  });
  await using browser = await launchBrowser();

  await t.step("as a provider of the kind oidc", async () => {
    const options = ["--sign-in", "oidc", "--sign-in-url", keycloak.url];
    using workspace = await initialised(
      port,
      options,
      ({ signIn }) => Object.assign(signIn.providers.sso, app),
    );
    await using gateway = await workspace.serve();
    assertMatch((await workspace.run(["doctor"])).stdout, /ok +provider +sso/);
    const toolsOf = (name) => toolsAfter(browser, workspace, through("sso", name));
    assertEquals(await toolsOf("ada"), ["echo_tool"]);
    await assertRejects(() => toolsOf("eve"), Error, "has no access here");
    assertEquals(JSON.parse(await gateway.waitFor("is not admitted")).groups, ["sales"]);

    const sso = { kind: "oidc", issuer: keycloak.url, ...app, clientSecret: "wrong" };
    workspace.configure({ signIn: { providers: { sso } } });
    assertStringIncludes(
      (await workspace.run(["doctor"])).stdout,
      "refuses clientId or clientSecret",
    );
  });

  await t.step("as a plain issuer", async () => {
    using workspace = await initialised(otherPort, ["--provider", "keycloak"], ({ servers }) => {
      servers.home.auth.issuer = keycloak.url;
    });
    await using _gateway = await workspace.serve();
    const toolsOf = (name) => toolsAfter(browser, workspace, (page) => logIn(page, name), "mcp");
    assertEquals([await toolsOf("ada"), await toolsOf("eve")], [["echo_tool"], []]);
  });
});
