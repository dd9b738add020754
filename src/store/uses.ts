// Records when keys, grants and people were last used.

import type { Db } from "./tables.ts";

export interface Use {
  table: "keys" | "grants";
  /** A key's hash, or a grant's id. */
  id: string;
}

export async function recordUses(db: Db, uses: readonly Use[], usedAt: number): Promise<void> {
  const [keys, grants] = ["keys", "grants"].map((wanted) => {
    return uses.filter(({ table }) => table === wanted).map(({ id }) => id);
  });
  if (keys?.length) {
    await db.updateTable("keys").set({ usedAt }).where("hash", "in", keys).execute();
  }
  if (!grants?.length) return;
  await db.updateTable("grants").set({ usedAt }).where("id", "in", grants).execute();
  const owners = db.selectFrom("grants").select("sub").where("id", "in", grants);
  await db.updateTable("people").set({ usedAt }).where("sub", "in", owners).execute();
}
