// Adds audit lines to the history.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { sql } from "kysely";
import type { SeriesKeys, StoredLine } from "./history.ts";
import type { Db, HistorySeriesRow } from "./tables.ts";

/** What a row takes besides its text, with its indexes. Measured on SQLite. */
const LINE_OVERHEAD = 64;
const SERIES_OVERHEAD = 300;

type Totals = Pick<HistorySeriesRow, "id" | "count" | "bytes" | "firstAt" | "lastAt">;

export function bytesOfLine(own: string): number {
  return LINE_OVERHEAD + Buffer.byteLength(own);
}

/** `keysOf` is asked for each series that is new. */
export async function insertLines(
  db: Db,
  lines: readonly StoredLine[],
  keysOf: (shared: string) => SeriesKeys,
): Promise<void> {
  const hashes = new Map([...new Set(lines.map(({ shared }) => shared))].map((shared) => {
    return [shared, createHash("sha256").update(shared).digest("base64url").slice(0, 22)];
  }));
  const found = await db.selectFrom("historySeries")
    .select(["id", "hash", "count", "bytes", "firstAt", "lastAt"])
    .where("hash", "in", [...hashes.values()]).execute();
  const totals = new Map<string, Totals>(found.map((row) => [row.hash, row]));

  const added: HistorySeriesRow[] = [];
  let lastSeriesId = await lastId(db, "historySeries");
  for (const [shared, hash] of hashes) {
    if (totals.has(hash)) continue;
    const keys = keysOf(shared);
    const bytes = SERIES_OVERHEAD + Buffer.byteLength(shared + keys.words);
    const none = { count: 0, firstAt: Infinity, lastAt: -Infinity };
    const row = { id: ++lastSeriesId, hash, shared, bytes, ...none, ...keys };
    added.push(row);
    totals.set(hash, row);
  }

  let lastLineId = await lastId(db, "history");
  const rows = lines.map(({ time, shared, own }) => {
    const series = totals.get(hashes.get(shared)!)!;
    series.count++;
    series.bytes += bytesOfLine(own);
    series.firstAt = Math.min(series.firstAt, time);
    series.lastAt = Math.max(series.lastAt, time);
    return sql`(${sql.raw(numbers(++lastLineId, time, series.id))}, ${own})`;
  });
  const plain = db.withoutPlugins();
  // Numbers are written into the statements, because binding them takes most of the time.
  await sql`insert into history (id, time, series_id, own) values ${sql.join(rows)}`.execute(plain);
  if (found.length > 0) await sql.raw(updateOf(found)).execute(plain);
  if (added.length > 0) await db.insertInto("historySeries").values(added).execute();
}

function updateOf(totals: readonly Totals[]): string {
  const rows = totals.map(({ id, count, bytes, firstAt, lastAt }) => {
    return `(${numbers(id, count, bytes, firstAt, lastAt)})`;
  });
  return "update history_series set count = column2, bytes = column3, first_at = column4, " +
    `last_at = column5 from (values ${rows.join()}) as latest where id = column1`;
}

function numbers(...values: number[]): string {
  return values.map(Math.trunc).join();
}

/** There is one writer at a time, so the next number is free. */
async function lastId(db: Db, table: "history" | "historySeries"): Promise<number> {
  const last = await db.selectFrom(table).select("id").orderBy("id", "desc").limit(1)
    .executeTakeFirst();
  return last?.id ?? 0;
}
