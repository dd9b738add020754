// All that a released store holds must work after every later migration. Do not edit the stores.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "assert";
import { Buffer } from "node:buffer";
import { createPrivateKey } from "node:crypto";
import { OPERATORS_AUTHORITY } from "../../src/calls/jobs/approvals.ts";
import { filterOf } from "../../src/history/search.ts";
import { DAY_MS } from "../../src/net/time.ts";
import { readLines } from "../../src/store/history.ts";
import { listIdentities } from "../../src/store/identities.ts";
import { pasteToken } from "../support/connections.ts";
import { acceptInvitation, PASSWORD } from "../support/household.ts";
import { toolNames } from "../support/mcp.ts";
import { Authenticator } from "../support/passkey.ts";
import { openStore, temporaryFolder } from "../support/store.ts";
import { openRelease } from "./open_release.ts";

async function checkBasics(t, { held, store, home, client }) {
  await t.step("it gets the tables of a new one", async () => {
    using folder = temporaryFolder();
    await using fresh = openStore(folder.path);
    const tablesOf = (each) => each.read((db) => db.selectFrom("sqliteSchema").select(["name", "sql"]).orderBy("name").execute());
    assertEquals(await tablesOf(store), await tablesOf(fresh));
  });

  await t.step("its history", async () => {
    const lines = await store.read((db) => Array.fromAsync(readLines(db, filterOf({ person: "ada", tool: "backup" }), 0, "asc")));
    assertEquals(lines.flat().slice(0, 2).map(({ shared }) => JSON.parse(shared).outcome), ["job", "ok"]);
  });

  await t.step("tokens, keys and blocks", async () => {
    const tokens = [held.accessToken, held.key, held.blockedToken];
    assertEquals(await Promise.all(tokens.map((token) => home.statusOf(token))), [200, 200, 401]);
    const app = Object.assign(home.app(), { id: held.clientId });
    assertEquals((await app.refresh(held.refreshToken)).status, 200);
  });

  await t.step("a password and an invitation", async () => {
    const visitor = home.visitor();
    const login = { username: "ada", password: PASSWORD };
    const page = await visitor.press(await visitor.get("/account"), "Sign in", login);
    assertStringIncludes(page.text, "echo_tool");
    await acceptInvitation(held.invitation, home.route);
  });

  await t.step("a job that has ended", async () => {
    assertStringIncludes((await client.get(held.completedJob)).text, "saved");
  });
}

Deno.test("0.2.0: its store still works", async (t) => {
  await using stack = new AsyncDisposableStack();
  const release = await openRelease("0.2.0", stack);
  const { held, home, client } = release;
  await checkBasics(t, release);

  await t.step("a job that waits", async () => {
    await home.gateway.gateway.jobs.decide(held.waitingJob, "approve", () => OPERATORS_AUTHORITY);
    assertStringIncludes((await client.outcome(held.waitingJob)).text, "opened front");
  });
});

for (const version of ["0.2.1", "0.3.0"]) {
Deno.test(`${version}: its store still works`, async (t) => {
  await using stack = new AsyncDisposableStack();
  const release = await openRelease(version, stack);
  const { held, home, client, flows } = release;
  await checkBasics(t, release);
  const ada = release.browserWith(held.cookies);

  await t.step("a browser's session, and a passkey", async () => {
    assertStringIncludes((await ada.get("/account")).text, "echo_tool");
    const passkey = Object.assign(new Authenticator(home.origin), {
      id: Buffer.from(held.passkey.id, "base64url"),
      userHandle: held.passkey.userHandle,
      keys: { privateKey: createPrivateKey({ key: held.passkey.privateKey, format: "jwk" }) },
    });
    const [phone, action] = [home.visitor(), "/account/sign-in"];
    assertEquals((await phone.post(action, await passkey.answer(phone, action))).status, 303);
  });

  await t.step("a guest, an admitted person and a narrow key", async () => {
    assertEquals([await home.statusOf(held.guestToken), await home.statusOf(held.admittedToken)], [200, 200]);
    const tools = await toolNames(client.url, { token: held.narrowKey });
assertEquals(tools.filter((tool) => tool !== "read_result"), ["echo_tool"]);
  });

  await t.step("jobs that failed, were declined or were cancelled", async () => {
    const replies = await Promise.all([held.failedJob, held.declinedJob, held.cancelledJob].map((id) => client.get(id)));
    assertEquals(replies.map(({ status }) => status), ["failed", "declined", "cancelled"]);
    assertStringIncludes(replies[0].text, "The disk is full.");
  });

  await t.step("a job that waits takes the id that its flow was given", async () => {
    await flows.decide("approve", held.approvalId);
    assertStringIncludes((await client.outcome(held.waitingJob)).text, "opened front");
  });

  await t.step("a retry joins the job that waits, and asks nobody again", async () => {
    assertEquals((await client.call("boiler", { which: "main" })).id, held.halfApprovedJob);
  });

  await t.step("a job keeps the approval that it has", async () => {
    await ada.press(await ada.get(`/approve/${held.halfApprovedJob}`), "Approve");
    assertEquals((await client.outcome(held.halfApprovedJob)).text, "heating");
    assertEquals((await flows.runsOf(held.halfApprovedJob))[0].approvedBy, "mum");
  });

  await t.step("a job whose Node-RED has restarted is not run again", async () => {
    assertMatch((await client.outcome(held.workingJob)).text, /may have run/);
    assertEquals(await flows.runsOf(held.workingJob), []);
  });

  if (version === "0.2.1") {
  await t.step("a person can make a connection, and an admitted one keeps their days", async () => {
    home.gateway.reload({ connections: { jellyfin: { kind: "token", name: "Jellyfin" } } });
    assertStringIncludes((await pasteToken(ada, "the-token-of-ada")).text, "Jellyfin Connected");
    const identities = await release.store.read(listIdentities);
    assertEquals(new Set(identities.map(({ isUnchecked }) => isUnchecked)), new Set([0]));
  });
}

  await t.step("a retired refresh token is still known as one", async () => {
    home.skippedMs += 2 * DAY_MS;
const isConnected = async () => /Test app unverified name May use/.test((await ada.get("/account")).text);
assert(await isConnected());
    const app = Object.assign(home.app(), { id: held.clientId });
    assertEquals((await app.refresh(held.retiredRefreshToken)).body.error, "invalid_grant");
    assert(!await isConnected(), "its use ends the grant");
  });
});
}
