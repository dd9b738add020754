import { assert, assertEquals, assertStringIncludes } from "assert";
import { startCaddy } from "../support/caddy.ts";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { tab } from "../support/flows.ts";
import { holdingTool, release, releaseRoute, runs, untilRunning } from "../support/held_calls.ts";
import { Load } from "../support/load.ts";
import { callTool, connect, MODERN, rpc, textOf } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { freePort, ROOT, statusOf, until } from "../support/process.ts";

const CADDYFILE = Deno.readTextFileSync(`${ROOT}examples/deploy/Caddyfile.replicas`);
/**
 * Caddy checks health on one port for all, so the replicas differ by address, as they do in real
 * use.
 */
const HOSTS = ["127.0.0.2", "127.0.0.3"];
const APPROVED = { action: "accept", content: { approve: true } };

/** The example with every variable filled in, so that none of its default hosts is contacted. */
function caddyfile(variables) {
  return CADDYFILE.replace(/^#.*\n/gm, "").replace(/\{\$(\w+):.*?\}/g, (_, name) => {
    assert(name in variables, `The test has no value for ${name}`);
    return variables[name];
  });
}

Deno.test("two replicas behind Caddy", async (t) => {
  await using nodeRed = await startNodeRed({
    flows: tab(
      holdingTool("work", { timeout: 60 }),
      holdingTool("risky", { confirm: true }),
      releaseRoute(),
    ),
  });
  await using stack = new AsyncDisposableStack();
  const [port, internalPort] = [freePort(), freePort()];
  const site = `http://127.0.0.1:${freePort()}`;
  const url = `${site}/mcp/home`;
  const replicas = HOSTS.map((host) => ({
    calls: [],
    workspace: stack.use(
      new Workspace({
        listen: `${host}:${port}`,
        publicUrl: site,
        internal: { listen: `${host}:${internalPort}` },
        nodeRed: nodeRedBlock(nodeRed),
        limits: {
          requestsPerMinute: 0,
          drainSeconds: Number(/limits\.drainSeconds +(\d+)/.exec(CADDYFILE)[1]),
        },
      }),
    ),
    async start() {
      const keep = (line) => line.includes('"message":"call"') && this.calls.push(JSON.parse(line));
      this.program = stack.use(await this.workspace.serve({}, keep));
    },
  }));
  await Promise.all(replicas.map((replica) => replica.start()));
  await using _caddy = await startCaddy(
    caddyfile({
      FLOWGATE_SITE: site,
      FLOWGATE_REPLICA_1: `${HOSTS[0]}:${port}`,
      FLOWGATE_REPLICA_2: `${HOSTS[1]}:${port}`,
      FLOWGATE_INTERNAL_PORT: internalPort,
    }),
    site,
  );
  const work = (args) => callTool(url, "work", args);

  /**
   * The outcomes in each replica's audit log, once there are this many in all. It starts the count
   * anew.
   */
  async function outcomes(count) {
    await until(
      `${count} audit lines`,
      () => replicas.flatMap(({ calls }) => calls).length >= count,
    );
    return replicas.map(({ calls }) => calls.splice(0).map(({ outcome }) => outcome));
  }

  /**
   * Starts calls that wait to be released. One by one, so that Caddy gives each to the replica with
   * fewer.
   */
  async function hold(ids) {
    const held = [];
    for (const id of ids) {
      held.push(work({ id, held: true, callback: true }).then(({ text }) => text, String));
      await untilRunning(nodeRed, id);
    }
    return held;
  }

  /**
   * Caddy picks between idle replicas at random, so an exchange of two requests is repeated until
   * it spans both.
   */
  async function acrossBoth(exchange) {
    for (let attempt = 0; attempt < 40; attempt++) {
      await exchange();
      const seen = await outcomes(2);
      if (seen.every(({ length }) => length === 1)) return seen.flat().sort();
    }
  }

  await t.step("MCP and discovery are proxied, and nothing else", async () => {
    const metadata = await (await fetch(`${site}/.well-known/oauth-protected-resource/mcp/home`))
      .json();
    assertEquals(metadata.resource, url);
    assertEquals(await statusOf(`${site}/readyz`), 404);
  });

  await t.step("each callback reaches the replica that holds its call", async () => {
    const ids = ["a", "b", "c", "d"];
    const held = await hold(ids);
    await release(nodeRed, ...ids.toReversed());
    assertEquals(await Promise.all(held), ids);
    assertEquals(await outcomes(4), [["ok", "ok"], ["ok", "ok"]]);
  });

  await t.step("an approval asked on one is accepted on the other", async () => {
    await using client = await connect(url, { capabilities: { elicitation: { form: {} } } });
    client.setRequestHandler("elicitation/create", () => APPROVED);
    const seen = await acrossBoth(async () => {
      assertEquals(
        textOf(await client.callTool({ name: "risky", arguments: { id: "approved" } })),
        "approved",
      );
    });
    assertEquals(seen, ["asked", "ok"]);
  });

  await t.step("the other refuses that approval for other arguments", async () => {
    const options = { revision: MODERN, capabilities: { elicitation: { form: {} } } };
    const call = (id, more) =>
      rpc(url, "tools/call", { name: "risky", arguments: { id }, ...more }, options);
    const seen = await acrossBoth(async () => {
      const { requestState } = (await call("asked")).body.result;
      const { body } = await call("swapped", {
        requestState,
        inputResponses: { approval: APPROVED },
      });
      assertStringIncludes(body.error.message, "not for this call");
    });
    assertEquals(seen, ["asked", "unapproved"]);
  });

  await t.step("stopping one under load loses no call and runs none twice", async () => {
    const [leaving, staying] = replicas;
    const heldIds = ["held-1", "held-2"];
    const held = await hold(heldIds);
    await using load = new Load("load", 8, (id, index) => work({ id, callback: index % 3 === 0 }));
    await load.more(40);

    leaving.program.signal("SIGTERM");
    await until(
      "its listener to close",
      () => statusOf(leaving.workspace.url).then(() => false, () => true),
    );
    await load.more(40);
    assertEquals(
      await statusOf(`${leaving.workspace.internalUrl}/healthz`),
      200,
      "it waits for its held call",
    );
    await release(nodeRed, ...heldIds);
    assertEquals(await Promise.all(held), heldIds);
    assertEquals((await leaving.program.exited).code, 0);
    assert(leaving.calls.length > 1 && staying.calls.length > 1);

    const served = leaving.calls.length;
    await leaving.start();
    await until("Caddy to take it back", () => leaving.calls.length > served);
    await load.stop();
    assertEquals(load.problems, []);
    await untilRunning(nodeRed, ...load.ids);
    assertEquals(
      runs(nodeRed).filter((id) => id !== "approved").sort(),
      ["a", "b", "c", "d", ...heldIds, ...load.ids].sort(),
    );
  });
});
