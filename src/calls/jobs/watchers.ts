// Wakes the requests that wait for a job to change, whichever replica changes it.

import { type Job, updateTimes } from "../../store/jobs.ts";
import type { Store } from "../../store/store.ts";

const POLL_MS = 250;
const IDS_PER_QUERY = 1_000;

interface Watcher {
  readonly updatedAt: number;
  readonly wake: () => void;
}

export class Watchers {
  /** Once it is set, nobody waits. */
  isClosed = false;
  readonly #byJob = new Map<string, Set<Watcher>>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly store: Store) {}

  /** Resolves when the job may differ from this copy, after `ms`, or when `signal` aborts. */
  async changeOf({ id, updatedAt }: Job, ms: number, signal: AbortSignal): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const wake = (): void => resolve();
    const watcher = { updatedAt, wake };
    const watchers = this.#byJob.get(id) ?? new Set();
    this.#byJob.set(id, watchers.add(watcher));
    this.#timer ??= setTimeout(() => void this.#poll(), POLL_MS);
    const timer = setTimeout(wake, ms);
    signal.addEventListener("abort", wake);
    await promise;
    clearTimeout(timer);
    signal.removeEventListener("abort", wake);
    watchers.delete(watcher);
    if (watchers.size === 0) this.#byJob.delete(id);
  }

  wake(id: string): void {
    for (const { wake } of this.#byJob.get(id) ?? []) wake();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.#timer);
    for (const id of this.#byJob.keys()) this.wake(id);
  }

  async #poll(): Promise<void> {
    const all = [...this.#byJob.keys()];
    while (all.length > 0) {
      const ids = all.splice(0, IDS_PER_QUERY);
      // The store's own watch reports an outage. The requests wait on through it.
      const rows = await this.store.read((db) => updateTimes(db, ids)).catch(() => undefined);
      if (!rows) break;
      const times = new Map(rows.map(({ id, updatedAt }) => [id, updatedAt]));
      for (const id of ids) {
        for (const { updatedAt, wake } of this.#byJob.get(id) ?? []) {
          if (updatedAt !== times.get(id)) wake();
        }
      }
    }
    const goesOn = this.#byJob.size > 0 && !this.isClosed;
    this.#timer = goesOn ? setTimeout(() => void this.#poll(), POLL_MS) : undefined;
  }
}
