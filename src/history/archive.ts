// The history in the store: adding lines, searching them, and keeping them within their limits.

import { createHash } from "node:crypto";
import type { Config } from "../config/config.ts";
import { DAY_MS } from "../net/time.ts";

import { deleteLines, findSurplus } from "../store/history_pruning.ts";
import { insertLines } from "../store/history_writing.ts";
import { Store } from "../store/store.ts";
import { keysOf, type Line } from "./line.ts";
import { fillPage, MAX_CANDIDATES, type Page, type Search, type Series } from "./search.ts";

/** They import Kysely, which a gateway without a store does not load. */
const loadQueries = () => import("../store/history.ts");

/** Each method throws `StoreError`. */
export interface Archive {
  add(lines: readonly Line[]): Promise<void>;
  /** One short step. True if there may be more to delete. */
  prune(limits: Config["history"], now: number): Promise<boolean>;
  search(search: Search): Promise<Page>;
  /** The latest lines of one series before a time, newest first. */
  linesOf(seriesId: number, before: number, limit: number): Promise<Line[]>;
  close(): Promise<void>;
}

/** It has a connection of its own, so that sign-in never queues behind the history. */
export function archiveOf(config: Config): Archive | undefined {
  const store = Store.of(config);
  return store && new StoredArchive(store);
}

export class StoredArchive implements Archive {
  constructor(private readonly store: Store) {}

  add(lines: readonly Line[]): Promise<void> {
    const series = [...new Set(lines.map(({ shared }) => shared))].map((shared) => {
      const hash = createHash("sha256").update(shared).digest("base64url").slice(0, 22);
      return { hash, shared, ...keysOf(shared) };
    });
    return this.store.write((db) => insertLines(db, series, lines));
  }

  async prune({ days, megabytes }: Config["history"], now: number): Promise<boolean> {
    // Found before the writer's lock is taken, because finding takes longer than deleting.
    const ids = await this.store.read((db) =>
      findSurplus(db, now - days * DAY_MS, megabytes * 1e6)
    );
    if (ids.length > 0) await this.store.write((db) => deleteLines(db, ids));
    return ids.length > 0;
  }

  async search({ filter, day, after }: Search): Promise<Page> {
    const queries = await loadQueries();
    const span = day === undefined ? undefined : { from: day, to: day + DAY_MS };
    return this.store.read(async (db) => {
      const candidates = await queries.findSeries(db, { filter, span, after }, MAX_CANDIDATES);
      const page = fillPage(candidates, filter);
      const details = await queries.describeSeries(db, page.rows.map(({ id }) => id), span);
      const rows = page.rows.flatMap(({ id, lastAt }): Series[] => {
        const found = details.find((series) => series.id === id);
        return found ? [{ ...found, lastAt }] : [];
      });
      return { ...page, rows };
    });
  }

  async linesOf(seriesId: number, before: number, limit: number): Promise<Line[]> {
    const queries = await loadQueries();
    return this.store.read((db) => queries.linesOfSeries(db, seriesId, before, limit));
  }

  close(): Promise<void> {
    return this.store.close();
  }
}
