import { assertEquals, assertRejects } from "assert";
import { findClient, insertClient } from "../../src/store/grants.ts";
import { MIGRATIONS } from "../../src/store/migrate.ts";
import { blockedSubs, insertBlock } from "../../src/store/people.ts";
import { readRevision } from "../../src/store/revision.ts";
import { insertPending, takePending } from "../../src/store/sessions.ts";
import { StoreError } from "../../src/store/store_error.ts";
import { sweep, UNUSED_CLIENT_MS } from "../../src/store/sweep.ts";
import { openStore, storeTest } from "../support/store.ts";
import { findRedirect, insertRedirect } from "../../src/store/identities.ts";

storeTest("migrations run once, however many start together", async ({ place, store }) => {
  const replicas = Array.from({ length: 6 }, () => openStore(place));
  await Promise.all(replicas.map((replica) => replica.open()));
  await Promise.all(replicas.map((replica) => replica.close()));
  const count = async (table) =>
    (await store.read((db) => db.selectFrom(table).selectAll().execute())).length;
  assertEquals([await count("migrations"), await count("revision")], [MIGRATIONS.length, 1]);
});

storeTest("a store from a newer release is refused", async ({ place, store }) => {
  const number = MIGRATIONS.length + 1;
  await store.write((db) => db.insertInto("migrations").values({ number }).execute());
  await using older = openStore(place);
  const error = await assertRejects(() => older.open(), StoreError, "a newer release");
  assertEquals(error.code, "store-newer");
});

storeTest("writers take turns, so what one has read stays true", async ({ place, store }) => {
  await using other = openStore(place);
  const increment = async (db) => {
    const number = await readRevision(db) + 1;
    await db.updateTable("revision").set({ number }).execute();
  };
  await Promise.all(Array.from({ length: 30 }, (_, n) => (n % 2 ? store : other).write(increment)));
  assertEquals(await store.read(readRevision), 30);
});

storeTest("a write that fails leaves nothing behind", async ({ store }) => {
  const failing = async (db) => {
    await insertBlock(db, "anna", 1);
    throw new RangeError("half-way");
  };
  await assertRejects(() => store.write(failing), RangeError);
  assertEquals(await store.read(blockedSubs), []);
});

storeTest("a writer that holds on is reported, and reads go on", async ({ place, store }) => {
  const [holding, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const held = store.write(() => (holding.resolve(), released.promise));
  await holding.promise;
  await using other = openStore(place);
  assertEquals(await other.read(blockedSubs), []);
  const error = await assertRejects(() => other.write((db) => insertBlock(db, "a", 1)), StoreError);
  assertEquals(error.code, "store-locked");
  released.resolve();
  await held;
  await other.write((db) => insertBlock(db, "a", 1));
  assertEquals(await store.read(blockedSubs), ["a"]);
});

storeTest("what strangers can add is capped, and expires", async ({ store }) => {
  const client = (id, createdAt, usedAt = null) => {
    return { id, name: id, redirectUris: [], createdAt, usedAt };
  };
  await store.write(async (db) => {
    const ids = async () => {
      const found = await Promise.all(["used", "a", "b", "c"].map((id) => findClient(db, id)));
      return found.flatMap((row) => row?.id ?? []);
    };
    for (const row of [client("used", 0, 1), client("a", 1), client("b", 2)]) {
      await insertClient(db, row, 2);
    }
    assertEquals(await ids(), ["used", "a", "b"]);
    await insertClient(db, client("c", 3), 2);
    assertEquals(await ids(), ["used", "b", "c"]);
    await sweep(db, UNUSED_CLIENT_MS + 2);
    assertEquals(await ids(), ["used", "c"]);

    for (const n of [1, 2, 3]) {
      await insertPending(db, { hash: `h${n}`, purpose: "p", expiresAt: 10 * n }, 2);
    }
    const take = (hash, now, purpose = "p") => takePending(db, { hash, purpose }, now);
    assertEquals(await take("h1", 0), false, "pushed out");
    assertEquals(await take("h2", 20), false, "expired");
    assertEquals(await take("h3", 0, "other"), false, "for another purpose");
    assertEquals([await take("h3", 29), await take("h3", 29)], [true, false]);

    for (const n of [1, 2, 3]) {
      await insertRedirect(db, { hash: `h${n}`, next: "/", invitationHash: null, expiresAt: n }, 2);
    }
    const open = () =>
      Promise.all(["h1", "h2", "h3"].map(async (h) => !!await findRedirect(db, h, 0)));
    assertEquals(await open(), [false, true, true]);
    await sweep(db, 2);
    assertEquals(await open(), [false, false, true]);
  });
});
