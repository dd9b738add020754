// Adds audit lines to the history.

import { Buffer } from "node:buffer";
import type { SeriesKeys, StoredLine } from "./history.ts";
import type { Db, HistorySeriesRow } from "./tables.ts";

/** What a row takes besides its text, with its indexes. Measured on SQLite. */
const LINE_OVERHEAD = 64;
const SERIES_OVERHEAD = 300;

export type NewSeries = SeriesKeys & Pick<HistorySeriesRow, "hash" | "shared">;

export function bytesOfLine(own: string): number {
  return LINE_OVERHEAD + Buffer.byteLength(own);
}

/** `series` has one item for each `shared` among `lines`. */
export async function insertLines(
  db: Db,
  series: readonly NewSeries[],
  lines: readonly StoredLine[],
): Promise<void> {
  const found = await db.selectFrom("historySeries")
    .select(["id", "hash", "count", "bytes", "firstAt", "lastAt"])
    .where("hash", "in", series.map(({ hash }) => hash)).execute();
  const known = new Map(found.map((row) => [row.hash, row]));
  let lastSeriesId = await lastId(db, "historySeries");
  const rows = new Map(series.map((each): [string, HistorySeriesRow] => {
    const totals = known.get(each.hash) ?? {
      id: ++lastSeriesId,
      count: 0,
      bytes: SERIES_OVERHEAD + Buffer.byteLength(each.shared + each.words),
      firstAt: Infinity,
      lastAt: -Infinity,
    };
    return [each.shared, { ...each, ...totals }];
  }));

  let lastLineId = await lastId(db, "history");
  const values = lines.map(({ time, shared, own }) => {
    const row = rows.get(shared)!;
    row.count++;
    row.bytes += bytesOfLine(own);
    row.firstAt = Math.min(row.firstAt, time);
    row.lastAt = Math.max(row.lastAt, time);
    return { id: ++lastLineId, time, seriesId: row.id, own };
  });
  await db.insertInto("history").values(values).execute();
  await db.insertInto("historySeries").values([...rows.values()])
    .onConflict((conflict) =>
      conflict.column("id").doUpdateSet(({ ref }) => ({
        count: ref("excluded.count"),
        bytes: ref("excluded.bytes"),
        firstAt: ref("excluded.firstAt"),
        lastAt: ref("excluded.lastAt"),
      }))
    ).execute();
}

/** There is one writer at a time, so the next number is free. */
async function lastId(db: Db, table: "history" | "historySeries"): Promise<number> {
  const last = await db.selectFrom(table).select("id").orderBy("id", "desc").limit(1)
    .executeTakeFirst();
  return last?.id ?? 0;
}
