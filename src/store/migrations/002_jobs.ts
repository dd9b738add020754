// Jobs, their approvals, the replicas that hold them, and request states that have been used.

import type { ColumnDefinitionBuilder as Column } from "kysely";
import type { Db } from "../tables.ts";

const required = (column: Column): Column => column.notNull();
const primary = (column: Column): Column => column.notNull().primaryKey();

export async function jobs(db: Db): Promise<void> {
  await db.schema.createTable("jobs")
    .addColumn("id", "text", primary)
    .addColumn("server", "text", required)
    .addColumn("owner", "text", required)
    .addColumn("callKey", "text", required)
    .addColumn("tool", "text", required)
    .addColumn("source", "text", required)
    .addColumn("routeId", "text", required)
    .addColumn("fingerprint", "text", required)
    .addColumn("status", "text", required)
    .addColumn("openAt", "text")
    .addColumn("runBy", "text")
    .addColumn("runHash", "text", (column) => column.unique())
    .addColumn("nodeRun", "text")
    .addColumn("createdAt", "bigint", required)
    .addColumn("updatedAt", "bigint", required)
    .addColumn("startedAt", "bigint")
    .addColumn("deadline", "bigint", required)
    .addColumn("endedAt", "bigint")
    .addColumn("deliveredAt", "bigint")
    .addColumn("resultBytes", "bigint", required)
    .addColumn("caller", "text", required)
    .addColumn("demands", "text", required)
    .addColumn("progress", "text", required)
    // The large columns are last, so that SQLite reads the others without them.
    .addColumn("arguments", "text")
    .addColumn("result", "text")
    .execute();
  await db.schema.createTable("approvals")
    .addColumn("hash", "text", primary)
    .addColumn(
      "jobId",
      "text",
      (column) => column.notNull().references("jobs.id").onDelete("cascade"),
    )
    .addColumn("demand", "integer", required)
    .execute();
  await db.schema.createTable("replicas")
    .addColumn("id", "text", primary)
    .addColumn("beat", "bigint", required)
    .execute();
  await db.schema.createTable("spentStates")
    .addColumn("nonce", "text", primary)
    .addColumn("expiresAt", "bigint", required)
    .execute();

  const indexes = [
    ["jobs", "callKey", "deliveredAt"],
    ["jobs", "owner", "endedAt", "status", "resultBytes"],
    ["jobs", "endedAt", "deadline"],
    ["jobs", "openAt"],
    ["jobs", "status", "source", "routeId", "nodeRun", "runBy"],
    ["approvals", "jobId"],
    ["spentStates", "expiresAt"],
  ] as const;
  for (const [table, ...columns] of indexes) {
    await db.schema.createIndex(`${table}_${columns[0]}`).on(table).columns([...columns]).execute();
  }
}
