// The rules of codes, access tokens, refresh and revocation.

import { assert, assertEquals, assertNotEquals } from "assert";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/net/time.ts";
import { HOME, startHousehold } from "../support/household.ts";
import { storeTest } from "../support/store.ts";

const KEYS = { servers: { home: HOME, shed: HOME }, signIn: { clientHosts: "app.example" } };
const errorOf = async (reply) => (await reply).body.error;

storeTest("a code", async (store, t) => {
  await using home = await startHousehold(store, KEYS);
  const ada = await home.member();
  const app = home.app();
  await app.register();

  await t.step(
    "needs its verifier, client, redirect and server, and survives a wrong try",
    async () => {
      const code = await app.code(ada);
      const cases = [
        [{ code_verifier: "x".repeat(43) }, "invalid_grant"],
        [{ code_verifier: undefined }, "invalid_request"],
        [{ client_id: "another" }, "invalid_grant"],
        [{ client_id: undefined }, "invalid_request"],
        [{ redirect_uri: "http://127.0.0.1:7/callback" }, "invalid_grant"],
        [{ resource: `${home.origin}/mcp/shed` }, "invalid_target"],
        [{ grant_type: "password" }, "unsupported_grant_type"],
      ];
      for (const [changes, error] of cases) {
        assertEquals(await errorOf(app.exchange(code, changes)), error);
      }
      const { status, headers, body } = await app.exchange(code);
      assertEquals([status, headers.get("cache-control"), body.expires_in], [
        200,
        "no-store",
        3600,
      ]);
    },
  );

  await t.step("gives a token for one server, and the refresh token is none", async () => {
    const { access_token, refresh_token } = await app.connect(ada);
    assertEquals(await home.statusOf(access_token), 200);
    assertEquals(await home.statusOf(access_token, "shed"), 401);
    assertEquals(await home.statusOf(refresh_token), 401);
    assertEquals(await errorOf(app.refresh(access_token)), "invalid_grant");
  });

  await t.step("that is used again revokes what it gave, and no other grant", async () => {
    const otherLaptop = await app.connect(ada);
    const code = await app.code(ada);
    const { body } = await app.exchange(code);
    await app.exchange(code, { code_verifier: "x".repeat(43) });
    assertEquals(await home.statusOf(body.access_token), 200, "without the verifier");
    assertEquals(await errorOf(app.exchange(code)), "invalid_grant");
    assertEquals(await home.statusOf(body.access_token), 401);
    assertEquals(await errorOf(app.refresh(body.refresh_token)), "invalid_grant");
    assertEquals(await home.statusOf(otherLaptop.access_token), 200);
  });

  await t.step("is won by one of 50 parallel uses", async () => {
    const code = await app.code(ada);
    const replies = await Promise.all(Array.from({ length: 50 }, () => app.exchange(code)));
    assertEquals(replies.map(({ status }) => status).sort(), [200, ...Array(49).fill(400)]);
  });

  await t.step("lasts five minutes, and its access token an hour", async () => {
    const [early, late] = [await app.code(ada), await app.code(ada)];
    home.skippedMs += 4 * MINUTE_MS;
    const token = (await app.exchange(early)).body.access_token;
    home.skippedMs += MINUTE_MS;
    assertEquals(await errorOf(app.exchange(late)), "invalid_grant");
    home.skippedMs += HOUR_MS - 2 * MINUTE_MS;
    assertEquals(await home.statusOf(token), 200);
    home.skippedMs += MINUTE_MS;
    assertEquals(await home.statusOf(token), 401);
  });
});

storeTest("a refresh token", async (store, t) => {
  await using home = await startHousehold(store, KEYS);
  const ada = await home.member();
  const [local, hosted] = [home.app(), home.app()];
  hosted.redirectUri = "https://app.example/back";

  for (
    const [app, graceMs, name] of [[hosted, 2 * MINUTE_MS, "two minutes"], [
      local,
      DAY_MS,
      "a day on loopback",
    ]]
  ) {
    await t.step(`rotates, works for ${name} more, and then revokes`, async () => {
      const retired = (await app.connect(ada)).refresh_token;
      const first = (await app.refresh(retired)).body;
      assertNotEquals(first.refresh_token, retired);
      home.skippedMs += graceMs - 30_000;
      const second = (await app.refresh(retired)).body;
      home.skippedMs += 30_000;
      const successors = [
        await app.refresh(first.refresh_token),
        await app.refresh(second.refresh_token),
      ];
      assertEquals(successors.map(({ status }) => status), [200, 200]);
      assertEquals(await home.statusOf(successors[0].body.access_token), 200);

      assertEquals(await errorOf(app.refresh(retired)), "invalid_grant");
      for (const { body } of successors) {
        assertEquals(await home.statusOf(body.access_token), 401);
        assertEquals(await errorOf(app.refresh(body.refresh_token)), "invalid_grant");
      }
    });
  }

  await t.step(
    "is bound to its client and server, and a damaged copy revokes nothing",
    async () => {
      const token = (await local.connect(ada)).refresh_token;
      assertEquals(await errorOf(hosted.refresh(token)), "invalid_grant");
      const resource = `${home.origin}/mcp/shed`;
      assertEquals(await errorOf(local.refresh(token, { resource })), "invalid_target");
      const damaged = token.slice(0, 100) + (token[100] === "0" ? "1" : "0") + token.slice(101);
      assertEquals(await errorOf(local.refresh(damaged)), "invalid_grant");
      assertEquals((await local.refresh(token, { resource: local.resource })).status, 200);
    },
  );

  await t.step("is revoked with its grant, and an access token alone", async () => {
    const revoke = async (token, app = local) =>
      (await app.send("/oauth/revoke", { token })).status;
    const first = await local.connect(ada);
    assertEquals([await revoke("unknown"), await revoke(first.access_token, hosted)], [200, 400]);
    assertEquals(await home.statusOf(first.access_token), 200);
    assertEquals([await revoke(first.access_token), await home.statusOf(first.access_token)], [
      200,
      401,
    ]);
    const second = (await local.refresh(first.refresh_token)).body;
    assertEquals(await home.statusOf(second.access_token), 200);
    assertEquals([await revoke(second.refresh_token), await home.statusOf(second.access_token)], [
      200,
      401,
    ]);
    assertEquals(await errorOf(local.refresh(second.refresh_token)), "invalid_grant");
  });

  await t.step("ends after 90 days without use", async () => {
    let token = (await local.connect(ada)).refresh_token;
    for (const _ of [1, 2]) {
      home.skippedMs += 89 * DAY_MS;
      token = (await local.refresh(token)).body.refresh_token;
      assert(token);
    }
    home.skippedMs += 90 * DAY_MS;
    assertEquals(await errorOf(local.refresh(token)), "invalid_grant");
  });
});
