// The history in the store: adding lines, searching them, and keeping them within their limits.

import type { Config } from "../config/config.ts";
import { DAY_MS } from "../net/time.ts";
import type { BatchId } from "../store/history_writing.ts";
import { RetentionClock } from "../store/retention_clock.ts";
import { Store } from "../store/store.ts";
import type { Line } from "../store/history_line.ts";
import { fillPage, MAX_CANDIDATES, type Page, type Search, type Series } from "./search.ts";

const FIRST_CANDIDATES = 100;
/** A search may read much of the history, and no caller waits for these statements. */
export const HISTORY_STATEMENT_MS = 10_000;

/** Each method throws `StoreError`. */
export interface Archive {
  /** With an id, adding the same batch again changes nothing. */
  add(lines: readonly Line[], batch?: BatchId): Promise<void>;
  /** One short step. True if there may be more to delete. */
  prune(limits: Config["history"], now: number): Promise<boolean>;
  search(search: Search): Promise<Page>;
  /** The latest lines of one series before a time, newest first. */
  linesOf(seriesId: number, before: number, limit: number): Promise<Line[]>;
  close(): Promise<void>;
}

/** It has a connection of its own, so that sign-in never queues behind the history. */
export function archiveOf(config: Config): Archive | undefined {
  const store = Store.of(config, { statementMs: HISTORY_STATEMENT_MS });
  return store && new StoredArchive(store);
}

/** Its queries are loaded when first used, so that a gateway without a store holds no Kysely. */
export class StoredArchive implements Archive {
  constructor(
    private readonly store: Store,
    private readonly clock: RetentionClock = new RetentionClock(),
  ) {}

  async add(lines: readonly Line[], batch?: BatchId): Promise<void> {
    const { claimBatch, insertLines } = await import("../store/history_writing.ts");
    await this.store.writeConcurrently(async (db) => {
      if (!batch || await claimBatch(db, batch, Date.now())) await insertLines(db, lines);
    });
  }

  async prune({ days, megabytes }: Config["history"], now: number): Promise<boolean> {
    const { deleteLines, findSurplus } = await import("../store/history_pruning.ts");
    const trusted = await this.store.writeConcurrently((db) => this.clock.advance(db, now));
    const kept = days > 0 ? { from: Math.floor(trusted - days * DAY_MS), to: now } : undefined;
    // Found before SQLite's lock is taken, because finding takes longer than deleting.
    const ids = await this.store.read((db) => findSurplus(db, kept, megabytes * 1e6));
    if (ids.length > 0) await this.store.writeConcurrently((db) => deleteLines(db, ids));
    return ids.length > 0;
  }

  async search({ filter, day: span, after }: Search): Promise<Page> {
    const queries = await import("../store/history.ts");
    return this.store.read(async (db) => {
      const find = (limit: number) => queries.findSeries(db, { filter, span, after }, limit);
      // Mostly a few are enough. More are needed only where one caller has most of them.
      const few = await find(FIRST_CANDIDATES);
      let page = fillPage(few, filter);
      if (few.length === FIRST_CANDIDATES && !page.next) {
        page = fillPage(await find(MAX_CANDIDATES), filter);
      }
      const details = await queries.describeSeries(db, page.rows.map(({ id }) => id), span);
      const rows = page.rows.flatMap(({ id, lastAt }): Series[] => {
        const found = details.find((series) => series.id === id);
        return found ? [{ ...found, lastAt }] : [];
      });
      return { ...page, rows };
    });
  }

  async linesOf(seriesId: number, before: number, limit: number): Promise<Line[]> {
    const queries = await import("../store/history.ts");
    return this.store.read((db) => queries.linesOfSeries(db, seriesId, before, limit));
  }

  close(): Promise<void> {
    return this.store.close();
  }
}
