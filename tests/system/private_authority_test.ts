import { assert, assertEquals, assertFalse, assertMatch } from "assert";
import { startCaddy } from "../support/caddy.ts";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { freePort } from "../support/process.ts";
import { signInKeys } from "../support/household.ts";
import { HomeAssistantStandIn } from "../support/provider_stand_ins.ts";
import { continueWith } from "../support/provider_visit.ts";
import { Visitor } from "../support/visitor.ts";

const password = "pass: wörd";
/** Its bcrypt hash. */
const HASH = "$2b$04$S3KQ1SR58YQ6V/iW.Xi5fewOKYJil43z8q4VYEmi0JPo8RU1kVmRq";
const FLOWS = tab(tool("echo"));

Deno.test("Node-RED and the provider behind a proxy with basic auth and a private authority", async () => {
  await using nodeRed = await startNodeRed({ flows: FLOWS });
  await using issuer = await startIssuer();
  await using ha = new HomeAssistantStandIn();
  using workspace = new Workspace();
  const file = (name) => `${workspace.folder}/${name}.pem`;
  async function certify(name, ...more) {
    const key = [
      "-newkey",
      "ec",
      "-pkeyopt",
      "ec_paramgen_curve:P-256",
      "-nodes",
      "-keyout",
      file(`${name}-key`),
    ];
    const args = [
      "req",
      "-x509",
      "-days",
      "1",
      "-subj",
      `/CN=${name}`,
      ...key,
      "-out",
      file(name),
      ...more,
    ];
    assert((await new Deno.Command("openssl", { args }).output()).success);
  }
  await certify("ca");
  const leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"];
  await certify("site", "-CA", file("ca"), "-CAkey", file("ca-key"), ...leaf);
  const [plain, red, provider, fetchUrl] = ["http", "https", "https", "https"].map((scheme) =>
    `${scheme}://127.0.0.1:${freePort()}`
  );
  const tls = `tls ${file("site")} ${file("site-key")}`;
  await using _caddy = await startCaddy(
    `${plain} {\n}\n${provider} {\n${tls}\nreverse_proxy ${issuer.url}\n}\n` +
      `${fetchUrl} {\n${tls}\nreverse_proxy ${ha.url}\n}\n` +
      `${red} {\n${tls}\nbasicauth {\nproxy ${HASH}\n}\nreverse_proxy ${nodeRed.url}\n}\n`,
    plain,
  );
  issuer.metadata = { issuer: provider, jwks_uri: `${provider}/jwks` };
  const token = await issuer.token({ iss: provider });
  const keys = {
    nodeRed: nodeRedBlock({ url: red }, { basicAuth: { username: "proxy", password } }),
    servers: { home: { auth: issuer.auth({ issuer: provider }) } },
  };

  await using untrusting = await startGateway(keys);
  assertEquals((await rpc(untrusting.mcpUrl(), "ping", {}, { token })).status, 503);
  assert(
    untrusting.logged(`${red}: its certificate is from an unknown authority; set caFile`).length >
      0,
  );

  for (
    const [flowUrl, caFile, cause] of [
      [red, undefined, /unknown authority; set caFile.*did not run/],
      [red.replace("127.0.0.1", "localhost"), file("ca"), /cannot be reached.*did not run/],
    ]
  ) {
    await using misled = await startGateway({
      nodeRed: nodeRedBlock(nodeRed, { flowUrl }),
      caFile,
    });
    assertMatch((await callTool(misled.mcpUrl(), "echo")).text, cause);
  }

  using trusting = new Workspace({ ...keys, caFile: file("ca") });
  await using gateway = await trusting.serve();
  assertEquals(await callTool(trusting.mcpUrl(), "echo", {}, { token }), {
    text: "{}",
    isError: false,
  });
  const { stderr } = await trusting.run(["install", "--example"]);
  assertMatch(stderr, /Deploying/);
  assertFalse(stderr.includes("decrypt"), "The editor's WebSocket must be reached too.");
  trusting.configure({
    nodeRed: nodeRedBlock({ url: red }, { basicAuth: { username: "proxy", password: "wrong" } }),
  });
  gateway.signal("SIGHUP");
  await gateway.waitFor("refused nodeRed.basicAuth");

  ha.account = { id: "a1", name: "Ada" };
  const block = { kind: "home-assistant", url: ha.url, fetchUrl, admit: { user: "family" } };
  const own = signInKeys("data", { caFile: file("ca"), signIn: { providers: { ha: block } } });
  using household = new Workspace(own);
  await using _household = await household.serve();
  const page = await continueWith(new Visitor(own.publicUrl), { provider: "Home Assistant" });
  assertMatch(page.text, /Ada Groups: family/);
});
