// The audit lines. What repeats share is kept once, as a series, and searches read only those.

import { type ColumnDefinitionBuilder as Column, SqliteIntrospector } from "kysely";
import type { Db } from "../tables.ts";

const required = (column: Column): Column => column.notNull();

export async function history(db: Db): Promise<void> {
  // Only by this name does SQLite use the key as the row's own number, with no index beside it.
  const id = db.introspection instanceof SqliteIntrospector ? "integer" : "bigint";
  await db.schema.createTable("historySeries")
    .addColumn("id", id, (column) => column.primaryKey())
    .addColumn("hash", "text", (column) => column.notNull().unique())
    .addColumn("count", "bigint", required)
    .addColumn("bytes", "bigint", required)
    .addColumn("firstAt", "bigint", required)
    .addColumn("lastAt", "bigint", required)
    .addColumn("sub", "text", required)
    .addColumn("name", "text", required)
    .addColumn("server", "text", required)
    .addColumn("tool", "text", required)
    .addColumn("outcome", "text", required)
    .addColumn("tone", "text", required)
    .addColumn("words", "text", required)
    .addColumn("shared", "text", required)
    .execute();
  await db.schema.createTable("history")
    .addColumn("id", id, (column) => column.primaryKey())
    .addColumn("time", "bigint", required)
    .addColumn("seriesId", "bigint", required)
    .addColumn("own", "text", required)
    .execute();

  const indexes = [
    ["history", "time"],
    ["history", "seriesId", "time"],
    ["historySeries", "lastAt"],
    ["historySeries", "sub", "lastAt"],
    ["historySeries", "tool", "lastAt"],
    ["historySeries", "name", "sub"],
  ] as const;
  for (const [table, ...columns] of indexes) {
    await db.schema.createIndex(`${table}_${columns[0]}`).on(table).columns(columns).execute();
  }
}
