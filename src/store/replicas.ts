// Queries on the replicas that hold jobs.

import type { Db, Tables } from "./tables.ts";

export async function beat(db: Db, id: string, beat: number): Promise<void> {
  await db.insertInto("replicas").values({ id, beat })
    .onConflict((conflict) => conflict.column("id").doUpdateSet({ beat })).execute();
}

export function allReplicas(db: Db): Promise<Tables["replicas"][]> {
  return db.selectFrom("replicas").selectAll().execute();
}

/** Unless it has beaten since. Its jobs are then held by nobody. */
export async function deleteReplica(db: Db, id: string, beat: number): Promise<void> {
  const { numDeletedRows } = await db.deleteFrom("replicas").where("id", "=", id)
    .where("beat", "=", beat).executeTakeFirstOrThrow();
  if (!numDeletedRows) return;
  await db.updateTable("jobs").set({ openAt: null }).where("openAt", "=", id).execute();
  await db.updateTable("jobs").set({ runBy: null }).where("status", "=", "working")
    .where("runBy", "=", id).execute();
}
