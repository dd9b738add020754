// The store: reads at any time, and one writer at a time, on either database.

import type { Config } from "../config/config.ts";
import type { StoreConfig } from "../config/store.ts";
import { type ConnectOptions, Database, LONG_STATEMENT_MS, type Work } from "./database.ts";
import { StoreError } from "./store_error.ts";

const QUEUE_WAIT_MS = 5_000;
/** Short, because a removal is not seen while a poll waits on a link that has gone silent. */
const STATEMENT_MS = 3_000;

export interface StoreOptions extends Partial<ConnectOptions> {
  /** Refuses an earlier release's store. Once that is upgraded, its gateway can no longer start. */
  onlyLooks?: boolean;
}

/** It connects at its first use. Whatever goes wrong in the database is a `StoreError`. */
export class Store implements AsyncDisposable {
  #database: Promise<Database> | undefined;
  #closed = false;
  /** The last write in this process's queue. */
  #writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly place: StoreConfig, private readonly options: StoreOptions = {}) {}

  static of({ store, caCertificates }: Config, options?: StoreOptions): Store | undefined {
    return store && new Store(store, { caCertificates, ...options });
  }

  /** Connects, and runs the migrations that are due. */
  async open(): Promise<void> {
    await this.#connect();
  }

  async read<T>(work: Work<T>): Promise<T> {
    const database = await this.#connect();
    database.backend.assertNotReplaced?.();
    return database.read(work);
  }

  /**
   * One transaction, which is on the disk when this resolves. No other `write` runs meanwhile, on
   * any replica, so what `work` has read stays true. It may be run again, so it must only use `db`.
   */
  write<T>(work: Work<T>): Promise<T> {
    return this.#enqueue(work, true);
  }

  /** As `write`, but on PostgreSQL it neither waits for other writers nor holds them up. */
  writeConcurrently<T>(work: Work<T>): Promise<T> {
    return this.#enqueue(work, false);
  }

  async close(): Promise<void> {
    this.#closed = true;
    const database = await this.#database?.catch(() => undefined);
    await database?.[Symbol.asyncDispose]();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #enqueue<T>(work: Work<T>, isExclusive: boolean): Promise<T> {
    const database = await this.#connect();
    const deadline = performance.now() + QUEUE_WAIT_MS;
    // Writers wait here and not in the database, where each would hold a connection that reads
    // need.
    const written = this.#writing.then(() => {
      if (this.#closed) throw new StoreError("store-unreachable", "it is closed");
      database.backend.assertNotReplaced?.();
      if (performance.now() < deadline) return database.write(work, isExclusive);
      throw new StoreError("store-locked", "the writes before this one took too long");
    });
    this.#writing = written.catch(() => {});
    return written;
  }

  #connect(): Promise<Database> {
    if (this.#closed) return Promise.reject(new StoreError("store-unreachable", "it is closed"));
    return this.#database ??= connect(this.place, this.options).catch((error) => {
      this.#database = undefined;
      throw error;
    });
  }
}

async function connect(
  place: StoreConfig,
  { caCertificates, statementMs = STATEMENT_MS, onlyLooks }: StoreOptions,
): Promise<Database> {
  const { isReady, makeReady, refuseOlder } = await import("./readiness.ts");
  const options = { caCertificates, statementMs };
  const database = await Database.at(place, options);
  try {
    if (!await isReady(database)) {
      if (onlyLooks) await database.read(refuseOlder);
      await using unhurried = await Database.at(place, {
        ...options,
        statementMs: LONG_STATEMENT_MS,
      });
      await unhurried.write(makeReady);
    }
    await database.read(async (db) => {
      // SQLite's file is opened by the first statement.
      await db.selectFrom("revision").select("number").execute();
      database.backend.assertNotReplaced?.();
    });
    return database;
  } catch (error) {
    await database[Symbol.asyncDispose]();
    throw error;
  }
}
