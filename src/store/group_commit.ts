// Lets small writes that come together share a transaction, and so one wait for the disk.

import { setImmediate } from "node:timers";
import type { Store } from "./store.ts";
import type { Db } from "./tables.ts";

/** SQLite blocks the thread, so a transaction is kept short. */
const MAX_TOGETHER = 16;

interface Queued {
  work: (db: Db) => Promise<unknown>;
  resolve: (value: unknown) => void;
  reject: (error: unknown) => void;
}

export class GroupCommit {
  readonly #queue: Queued[] = [];
  #isWriting = false;

  constructor(private readonly store: Store) {}

  /** As `Store.write`, but what `work` throws fails the others too. */
  write<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    this.#queue.push({ work, resolve, reject });
    this.#commitSoon();
    return promise as Promise<T>;
  }

  #commitSoon(): void {
    if (this.#isWriting || this.#queue.length === 0) return;
    this.#isWriting = true;
    setImmediate(() => void this.#commit(this.#queue.splice(0, MAX_TOGETHER)));
  }

  async #commit(group: readonly Queued[]): Promise<void> {
    try {
      const values = await this.store.write(async (db) => {
        const values: unknown[] = [];
        for (const { work } of group) values.push(await work(db));
        return values;
      });
      group.forEach(({ resolve }, index) => resolve(values[index]));
    } catch (error) {
      // Those that have waited meanwhile fail too, or each group would wait for its own failure.
      for (const { reject } of [...group, ...this.#queue.splice(0)]) reject(error);
    }
    this.#isWriting = false;
    this.#commitSoon();
  }
}
