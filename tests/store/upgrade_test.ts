// A store that still has the tables of 0.2.1, on either database.

import { assertEquals, assertStringIncludes } from "assert";
import { sql } from "kysely";
import { StoredArchive } from "../../src/history/archive.ts";
import { Database } from "../../src/store/database.ts";
import { splitLine } from "../../src/store/history_line.ts";
import { migrate, versionOf } from "../../src/store/migrate.ts";
import { Workspace } from "../support/cli.ts";
import { checkedConfig, configFile } from "../support/config.ts";
import { backUpTo, openStore, restoreFrom, storeTest, temporaryFolder } from "../support/store.ts";

const VERSION_OF_0_2_1 = 4;

async function lineIds(store) {
  const rows = await store.read((db) =>
    db.selectFrom("history").select("id").orderBy("id").execute()
  );
  return rows.map(({ id }) => id);
}

storeTest(
  "a backup does not upgrade the store, and the upgrade numbers lines on",
  async ({ place, store }) => {
    using files = temporaryFolder();
    using other = temporaryFolder();
    await using old = await Database.at(checkedConfig(configFile({ store: place })).store, {
      statementMs: 9_000,
    });
    await old.write(async (db) => {
      await migrate(db, VERSION_OF_0_2_1);
      await sql`insert into history_series values (1, 'h', 1, 1, 1, 1, '', '', '', '', '', '', '', '{}')`
        .execute(db);
      await sql`insert into history values (7, 1, 1, '{}')`.execute(db);
    });

    await restoreFrom(await backUpTo(place, `${files.path}/backup.db`), other.path);
    assertEquals(await old.read(versionOf), VERSION_OF_0_2_1);
    await using restored = openStore(other.path);
    assertEquals(await lineIds(restored), [7, 8], "with the line about the restore");

    await new StoredArchive(store).add([splitLine(2, "call", {})]);
    assertEquals(await lineIds(store), [7, 8]);
  },
);

storeTest(
  "a command that only looks leaves the store to the earlier release",
  async ({ place }) => {
    await using old = await Database.at(checkedConfig(configFile({ store: place })).store, {
      statementMs: 9_000,
    });
    await old.write((db) => migrate(db, VERSION_OF_0_2_1));
    using workspace = new Workspace({ store: place });
    workspace.write("flows.json", "[]");
    const codes = {
      "check --flows flows.json": 0,
      "doctor": 1,
      "explain --person ada": 1,
      "history": 1,
      "people list": 1,
      "keys list": 1,
    };
    await Promise.all(
      Object.entries(codes).map(async ([command, expected]) => {
        const { code, stdout, stderr } = await workspace.run(command.split(" "));
        assertStringIncludes(stdout + stderr, "from an earlier release", command);
        assertEquals(code, expected, command);
      }),
    );
    assertEquals(await old.read(versionOf), VERSION_OF_0_2_1);

    assertEquals((await workspace.run(["keys", "add", "cron", "--groups", "admin"])).code, 0);
    assertStringIncludes((await workspace.run(["keys", "list"])).stdout, "cron");
  },
);
