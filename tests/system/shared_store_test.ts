// Two replicas on one PostgreSQL, and a database that goes away.

import { assert, assertEquals, assertFalse, assertStringIncludes } from "assert";
import { Authenticator } from "../support/passkey.ts";
import { assertOutage } from "../sign_in/outage.ts";
import { Workspace } from "../support/cli.ts";
import { acceptInvitation, PASSWORD, signInKeys, startHousehold } from "../support/household.ts";
import { rpc } from "../support/mcp.ts";
import { OAuthApp } from "../support/oauth_app.ts";
import { DATABASE_PASSWORD, Postgres } from "../support/postgres.ts";
import { statusOf, until } from "../support/process.ts";
import { openStore } from "../support/store.ts";
import { Visitor } from "../support/visitor.ts";

Deno.test("two replicas on PostgreSQL", async (t) => {
  await using database = await Postgres.create();
  const [place, publicUrl] = [await database.newDatabase(), "https://mcp.example"];
  using one = new Workspace(signInKeys(place, { publicUrl }));
  using two = new Workspace(signInKeys(place, { publicUrl }));
  const starting = [one.serve(), two.serve()];
  await using _first = await starting[0];
  await using _second = await starting[1];
  let requests = 0;
  /** Each request goes to the other replica than the one before. */
  const route = ({ pathname, search }) => [one, two][requests++ % 2].url + pathname + search;
  const invite = async (name) => (await one.run(["people", "add", name])).stdout.trim();
  const statuses = (token) =>
    Promise.all(
      [one, two].map(async (replica) =>
        (await rpc(replica.mcpUrl(), "ping", {}, { token })).status
      ),
    );
  const app = new OAuthApp(publicUrl, undefined, route);
  const ada = new Visitor(publicUrl, route);
  let token;

  await t.step("each step of a sign-in goes to the other one", async () => {
    await acceptInvitation(await invite("ada"), route);
    await app.register();
    const form = await ada.get(app.authorizeUrl());
    const consent = await ada.press(form, "Sign in", { username: "ada", password: PASSWORD });
    const code = (await ada.press(consent, "Allow")).location.searchParams.get("code");
    const { refresh_token } = (await app.exchange(code)).body;
    token = (await app.refresh(refresh_token)).body.access_token;
    assertEquals(await statuses(token), [200, 200]);

    const passkey = new Authenticator(publicUrl);
    for (const action of ["/account/methods", "/account/sign-in"]) {
      const answer = await passkey.answer(ada, action, { host: "mcp.example" });
      assertEquals((await ada.post(action, answer)).status, 303);
    }
  });

  await t.step("of 50 parallel uses of a code or an invitation, one wins", async () => {
    const [code, link] = [await app.code(ada), await invite("bo")];
    const fifty = (use) => Promise.all(Array.from({ length: 50 }, use));
    const sorted = async (use) => (await fifty(use)).map(({ status }) => status).sort();
    assertEquals(await sorted(() => app.exchange(code)), [200, ...Array(49).fill(400)]);
    const bo = new Visitor(publicUrl, route);
    const answers = await fifty(() =>
      new Authenticator(publicUrl).answer(bo, link, { host: "mcp.example" })
    );
    assertEquals(await sorted((_, n) => bo.post(link, answers[n])), [303, ...Array(49).fill(404)]);
  });

  await t.step("a block reaches both within 2 seconds", async () => {
    assertEquals(await statuses(token), [200, 200]);
    await two.run(["people", "block", "ada"]);
    await until("the block", async () => `${await statuses(token)}` === "401,401", 2);
  });
});

Deno.test("a database that goes away", async (t) => {
  await using database = await Postgres.create();
  const place = await database.newDatabase();

  await t.step("gives 503, and signs nobody out", async () => {
    await using store = openStore(place);
    await using home = await startHousehold({ place, store });
    await assertOutage(home, "store-unreachable", async () => {
      await database.stop();
      const page = await home.visitor().get("/invite/any");
      assertEquals(page.status, 503);
      assertStringIncludes(page.text, "Try again in a minute");
      return () => database.start();
    });
    assertEquals(home.gateway.logged(DATABASE_PASSWORD), []);
  });

  await t.step("fails a command, and keeps a new gateway unready until it is back", async () => {
    await database.stop();
    using workspace = new Workspace(signInKeys(place));
    const { code, stderr } = await workspace.run(["people", "list"]);
    assertEquals(code, 1);
    assertStringIncludes(stderr, "Check that the database is running");
    assertFalse(stderr.includes(DATABASE_PASSWORD));

    const lines = [];
    const serving = workspace.serve({}, (line) => lines.push(line));
    await until("the error", () => lines.join().includes("store-unreachable"));
    assertEquals(await statusOf(`${workspace.internalUrl}/readyz`), 503);
    await database.start();
    await using gateway = await serving;
    assert(await gateway.waitFor("The store can be read again"));
  });
});
