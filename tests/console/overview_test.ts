// Overview names what is wrong, and stops when it has been fixed.
import { assertEquals, assertMatch, assertStringIncludes } from "assert";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { ConsoleClient } from "../support/console.ts";
import { TAB, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { rpc } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { freePort, until } from "../support/process.ts";

const FLOWS = tab(tool("hello", { groups: "staff" }));

/** The page once its checks are done. */
function settled(url) {
  return until("the checks", async () => {
    const { text } = await new ConsoleClient(url).get("/");
    return !text.includes("Checking…") && text;
  });
}

async function startHealthyIssuer() {
  const issuer = await startIssuer();
  issuer.metadata = {
    registration_endpoint: `${issuer.url}/register`,
    code_challenge_methods_supported: ["S256"],
  };
  return issuer;
}

Deno.test("each problem shows, and clears", async (t) => {
  await using nodeRed = await startNodeRed({ flows: FLOWS });
  await using issuer = await startHealthyIssuer();
  let skippedMs = 0;
  const servers = { home: { auth: issuer.auth({ userinfo: true }) } };
  await using gateway = await startGateway(
    { nodeRed: nodeRedBlock(nodeRed), servers },
    () => Date.now() + skippedMs,
  );
  /** Each jump of the clock makes the last findings out of date. */
  async function assertShownUntilFixed(breakIt, pattern, fixIt) {
    await breakIt();
    skippedMs = 10_000;
    const first = await new ConsoleClient(gateway.internalUrl).get("/");
    assertEquals(first.text.includes("No problems"), false);
    assertMatch(await settled(gateway.internalUrl), pattern);
    await fixIt();
    skippedMs = 0;
    assertStringIncludes(await settled(gateway.internalUrl), "No problems");
  }
  const list = async (header) => {
    const token = await issuer.token({ jti: crypto.randomUUID() }, header);
    return (await rpc(gateway.mcpUrl(), "tools/list", {}, { token })).status;
  };
  const reload = (keys) => () => gateway.reload(keys);
  const { host } = new URL(gateway.internalUrl);
  assertStringIncludes(await settled(gateway.internalUrl), "No problems");

  await t.step("a missing node type has stopped all flows", () =>
    assertShownUntilFixed(
      () => nodeRed.deploy([...FLOWS, { id: "odd", type: "not-installed", z: TAB.id, x: 1, y: 1 }]),
      /waiting for missing types/,
      () => nodeRed.deploy(FLOWS),
    ));

  await t.step("the shared secret is wrong", () =>
    assertShownUntilFixed(
      reload({ nodeRed: nodeRedBlock(nodeRed, { secret: "w".repeat(40) }) }),
      /down .*secret.*flowgate install/,
      reload({}),
    ));

  await t.step("callbacks go astray", () =>
    assertShownUntilFixed(
      reload({ internal: { listen: host, url: `http://127.0.0.1:${freePort()}` } }),
      /No callback from Node-RED arrived/,
      reload({}),
    ));

  await t.step("publicUrl leads nowhere", () =>
    assertShownUntilFixed(
      reload({ publicUrl: `http://127.0.0.1:${freePort()}` }),
      /cannot be reached from here/,
      reload({}),
    ));

  await t.step("userinfo fails, and recovers with no caller to notice", () =>
    assertShownUntilFixed(
      async () => {
        issuer.routes["/userinfo"] = () => new Response(null, { status: 500 });
        assertEquals(await list(), 503);
      },
      /down The userinfo of .* fails.*status 500/,
      () => issuer.routes["/userinfo"] = () => new Response(null, { status: 401 }),
    ));

  await t.step(
    "the provider is down, and recovers with no caller to notice",
    () =>
      assertShownUntilFixed(
        async () => {
          await issuer.stop();
          assertEquals(await list({ kid: "new" }), 503);
        },
        /1 problem .*down The keys of .* could not be fetched/,
        () => issuer.start(),
      ),
  );
});

Deno.test("the confined program checks itself, and shows a rejected reload", async () => {
  await using nodeRed = await startNodeRed({ flows: FLOWS });
  await using issuer = await startHealthyIssuer();
  const port = freePort();
  using workspace = new Workspace({
    listen: `127.0.0.1:${port}`,
    publicUrl: `http://localhost:${port}`,
    store: "data",
    nodeRed: nodeRedBlock(nodeRed),
    servers: { home: { auth: issuer.auth() } },
  });
  await using gateway = await workspace.serve();
  async function assertAfterReload(keys, pattern) {
    workspace.configure(keys);
    gateway.signal("SIGHUP");
    await until(
      `${pattern}`,
      async () => assertMatch(await settled(workspace.internalUrl), pattern) ?? true,
    );
  }
  assertStringIncludes(await settled(workspace.internalUrl), "No problems");
  await assertAfterReload({ limits: { bodyBites: 1 } }, /down .*not reloaded.*bodyBites/);
  await assertAfterReload({ limits: undefined }, /No problems/);
  await assertAfterReload({ store: "other" }, /changes store\. Restart/);
  const elsewhere = `http://localhost:${freePort()}`;
  await assertAfterReload(
    { store: "data", publicUrl: elsewhere },
    /1 problem .*new since the start/,
  );
});
