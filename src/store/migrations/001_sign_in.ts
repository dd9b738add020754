// People, their ways to sign in, what they have allowed, and keys.

import type { ColumnDefinitionBuilder as Column } from "kysely";
import type { Db } from "../tables.ts";

const required = (column: Column): Column => column.notNull();
const primary = (column: Column): Column => column.notNull().primaryKey();
const unique = (column: Column): Column => column.notNull().unique();
const partOf = (owner: string) => (column: Column): Column =>
  column.notNull().references(owner).onDelete("cascade");

export async function signIn(db: Db): Promise<void> {
  const table = (name: string) => db.schema.createTable(name);
  const tables = [
    table("revision").addColumn("number", "bigint", required),
    table("people")
      .addColumn("sub", "text", primary)
      .addColumn("login", "text", unique)
      .addColumn("name", "text", required)
      .addColumn("groups", "text", required)
      .addColumn("handle", "text", required)
      .addColumn("passwordHash", "text")
      .addColumn("host", "text", required)
      .addColumn("createdAt", "bigint", required)
      .addColumn("expiresAt", "bigint")
      .addColumn("usedAt", "bigint"),
    table("blocks")
      .addColumn("sub", "text", primary)
      .addColumn("createdAt", "bigint", required),
    table("invitations")
      .addColumn("hash", "text", primary)
      .addColumn("sub", "text", partOf("people.sub"))
      .addColumn("expiresAt", "bigint", required),
    table("passkeys")
      .addColumn("id", "text", primary)
      .addColumn("sub", "text", partOf("people.sub"))
      .addColumn("publicKey", "text", required)
      .addColumn("counter", "bigint", required)
      .addColumn("label", "text", required)
      .addColumn("host", "text", required)
      .addColumn("createdAt", "bigint", required)
      .addColumn("usedAt", "bigint"),
    table("sessions")
      .addColumn("hash", "text", primary)
      .addColumn("sub", "text", partOf("people.sub"))
      .addColumn("createdAt", "bigint", required)
      .addColumn("expiresAt", "bigint", required),
    table("pending")
      .addColumn("hash", "text", primary)
      .addColumn("purpose", "text", required)
      .addColumn("expiresAt", "bigint", required),
    table("clients")
      .addColumn("id", "text", primary)
      .addColumn("name", "text", required)
      .addColumn("redirectUris", "text", required)
      .addColumn("createdAt", "bigint", required)
      .addColumn("usedAt", "bigint"),
    table("grants")
      .addColumn("id", "text", primary)
      .addColumn("sub", "text", partOf("people.sub"))
      .addColumn("resource", "text", required)
      .addColumn("clientId", "text", required)
      .addColumn("clientName", "text", required)
      .addColumn("redirectUri", "text", required)
      .addColumn("codeHash", "text", unique)
      .addColumn("codeChallenge", "text", required)
      .addColumn("familyHash", "text", (column) => column.unique())
      .addColumn("createdAt", "bigint", required)
      .addColumn("usedAt", "bigint")
      .addColumn("expiresAt", "bigint", required),
    table("tokens")
      .addColumn("hash", "text", primary)
      .addColumn("grantId", "text", partOf("grants.id"))
      .addColumn("kind", "text", required)
      .addColumn("retiredAt", "bigint")
      .addColumn("expiresAt", "bigint", required),
    table("keys")
      .addColumn("name", "text", primary)
      .addColumn("hash", "text", unique)
      .addColumn("server", "text", required)
      .addColumn("groups", "text", required)
      .addColumn("tools", "text")
      .addColumn("createdAt", "bigint", required)
      .addColumn("expiresAt", "bigint")
      .addColumn("usedAt", "bigint"),
  ];
  for (const builder of tables) await builder.execute();

  const indexes = [
    ["passkeys", "sub"],
    ["sessions", "sub"],
    ["pending", "expiresAt"],
    ["clients", "createdAt"],
    ["grants", "sub"],
    ["tokens", "grantId"],
    ["tokens", "expiresAt"],
  ] as const;
  for (const [name, column] of indexes) {
    await db.schema.createIndex(`${name}_${column}`).on(name).column(column).execute();
  }
  await db.insertInto("revision").values({ number: 0 }).execute();
}
