// The key that a SQLite store gets by default, and what backups do with connections.

import { assertEquals, assertFalse, assertStringIncludes } from "assert";
import { existsSync } from "node:fs";
import { KEY_FILE } from "../../src/store/store_keys.ts";
import { endConnections, listConnectionRows } from "../../src/store/connections.ts";
import { examine, statusOf } from "../doctor/examine.ts";
import { pasteToken, STORE_KEY } from "../support/connections.ts";
import { startHousehold } from "../support/household.ts";
import { backUpTo, openStore, restoreFrom, temporaryFolder } from "../support/store.ts";

async function setUp() {
  const stack = new AsyncDisposableStack();
  const [place, other] = [0, 1].map(() => stack.use(temporaryFolder()).path);
  const connections = { jellyfin: { kind: "token", name: "Jellyfin" } };
  const given = { place, store: stack.use(openStore(place)) };
  const home = stack.use(await startHousehold(given, { connections }));
  const file = `${place}/${KEY_FILE}`;
  assertFalse(existsSync(file));
  const ann = await home.member("ann");
  await pasteToken(ann, "the-token-of-ann");
  const page = async () => (await ann.get("/account")).text;
  return Object.assign(stack, { place, other, home, file, page });
}

Deno.test("a lost key file costs the connections until it is back", async () => {
  await using rig = await setUp();
  const { file, other, page } = rig;
  assertEquals(Deno.statSync(file).mode & 0o777, 0o600);
  Deno.renameSync(file, `${other}/key`);
  assertStringIncludes(await page(), "Stopped working");
  Deno.renameSync(`${other}/key`, file);
  assertStringIncludes(await page(), "Jellyfin Connected");
});

Deno.test("setting storeKey takes over from the file", async () => {
  await using rig = await setUp();
  rig.home.gateway.reload({ storeKey: STORE_KEY });
  await rig.home.settle();
  Deno.removeSync(rig.file);
  assertStringIncludes(await rig.page(), "Jellyfin Connected");
});

Deno.test("a backup lacks the key, and brings connections back only after a move", async () => {
  await using rig = await setUp();
  const backup = await backUpTo(rig.place, `${rig.other}/backup.db`);
  assertFalse(Deno.readTextFileSync(backup).includes(Deno.readTextFileSync(rig.file).trim()));
  for (const isMoved of [true, false]) {
    const place = `${rig.other}/${isMoved}`;
    await restoreFrom(backup, place, isMoved);
    await using store = openStore(place);
    assertEquals((await store.read(listConnectionRows)).length, isMoved ? 1 : 0);
  }
});

Deno.test("a move does not bring back a connection that has yet to be revoked", async () => {
  await using rig = await setUp();
  const backup = await backUpTo(rig.place, `${rig.other}/backup.db`);
  const place = `${rig.other}/moved`;
  await restoreFrom(backup, place, true);
  {
    await using store = openStore(place);
    await store.write((db) => endConnections(db, "ann"));
  }
  await restoreFrom(backup, place, true);
  await using store = openStore(place);
  assertEquals(await store.read(listConnectionRows), []);
});

Deno.test("doctor says when the key does not fit the stored tokens", async () => {
  await using rig = await setUp();
  const status = async () => statusOf(await examine({ store: rig.place }), "store-key");
  assertEquals(await status(), "ok");
  Deno.removeSync(rig.file);
  assertEquals(await status(), "fail");
  await pasteToken(await rig.home.member("bob"), "the-token-of-bob");
  assertEquals(await status(), "warn");
});
