// People's accounts at providers, and the sign-ins that are on their way to one.

import type { ColumnDefinitionBuilder as Column } from "kysely";
import type { Db } from "../tables.ts";

const required = (column: Column): Column => column.notNull();

export async function providers(db: Db): Promise<void> {
  await db.schema.createTable("identities")
    .addColumn("provider", "text", required)
    .addColumn("subject", "text", required)
    .addColumn("issuer", "text", required)
    .addColumn(
      "sub",
      "text",
      (column) => required(column).references("people.sub").onDelete("cascade"),
    )
    .addColumn("name", "text", required)
    .addColumn("groups", "text", required)
    .addColumn("signedInAt", "bigint", required)
    .addPrimaryKeyConstraint("identities_key", ["provider", "subject"])
    .addUniqueConstraint("identities_sub", ["sub", "provider"])
    .execute();
  await db.schema.createTable("redirects")
    .addColumn("hash", "text", (column) => required(column).primaryKey())
    .addColumn("next", "text", required)
    .addColumn("invitationHash", "text")
    .addColumn("expiresAt", "bigint", required)
    .execute();
  await db.schema.createIndex("redirects_expiresAt").on("redirects").column("expiresAt").execute();
}
