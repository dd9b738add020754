// All that a released store holds must work after every later migration. Do not edit the stores.
import { assertEquals, assertStringIncludes } from "assert";
import { OPERATORS_AUTHORITY } from "../../src/calls/jobs/approvals.ts";
import { filterOf } from "../../src/history/search.ts";
import { readLines } from "../../src/store/history.ts";
import { nodeRedBlock } from "../support/config.ts";
import { acceptInvitation, Household, PASSWORD } from "../support/household.ts";
import { JobClient } from "../support/jobs.ts";
import { startNodeRed } from "../support/node_red.ts";
import { ROOT } from "../support/process.ts";
import { openStore } from "../support/store.ts";

for (const version of ["0.2.0"]) {
  Deno.test(`${version}: its store still works`, async (t) => {
    const pinned = `${ROOT}tests/releases/${version}`;
    const held = JSON.parse(Deno.readTextFileSync(`${pinned}/store.json`));
    await using stack = new AsyncDisposableStack();
    const newFolder = () => stack.adopt(Deno.makeTempDirSync(), (at) => Deno.remove(at, { recursive: true }));
    const place = newFolder();
    Deno.copyFileSync(`${pinned}/flowgate.db`, `${place}/flowgate.db`);
    const store = stack.use(openStore(place));
    const nodeRed = stack.use(await startNodeRed({ flows: held.flows }));
    const keys = { publicUrl: held.publicUrl, nodeRed: nodeRedBlock(nodeRed) };
    const home = stack.use(new Household({ place, store }, keys));
    home.skippedMs = held.time - Date.now();
    await home.gateway.gateway.start();

    await t.step("it gets the tables of a new one", async () => {
      const tablesOf = (each) => each.read((db) => db.selectFrom("sqliteSchema").select(["name", "sql"]).orderBy("name").execute());
      assertEquals(await tablesOf(store), await tablesOf(stack.use(openStore(newFolder()))));
    });

    await t.step("its history", async () => {
      const lines = await store.read((db) => Array.fromAsync(readLines(db, filterOf({ person: "ada", tool: "backup" }), 0, "asc")));
      assertEquals(lines.flat().map(({ shared }) => JSON.parse(shared).outcome), ["job", "ok"]);
    });

    await t.step("tokens, keys and blocks", async () => {
      const tokens = [held.accessToken, held.key, held.blockedToken];
      assertEquals(await Promise.all(tokens.map((token) => home.statusOf(token))), [200, 200, 401]);
      const app = Object.assign(home.app(), { clientId: held.clientId });
      assertEquals((await app.refresh(held.refreshToken)).status, 200);
    });

    await t.step("a password and an invitation", async () => {
      const visitor = home.visitor();
      const login = { username: "ada", password: PASSWORD };
      const page = await visitor.press(await visitor.get("/account"), "Sign in", login);
      assertStringIncludes(page.text, "echo_tool");
      await acceptInvitation(held.invitation, home.route);
    });

    await t.step("a job that has ended, and one that waits", async () => {
      const client = new JobClient(home.gateway.mcpUrl(), held.accessToken);
      assertStringIncludes((await client.get(held.completedJob)).text, "saved");
      await home.gateway.gateway.jobs.decide(held.waitingJob, "approve", () => OPERATORS_AUTHORITY);
      assertStringIncludes((await client.outcome(held.waitingJob)).text, "opened front");
    });
  });
}
