// The store: reads at any time, and one writer at a time, on either database.

import type { Config } from "../config/config.ts";
import type { StoreConfig } from "../config/sign_in.ts";
import type { Backend } from "./backend.ts";
import { isCurrent, migrate } from "./migrate.ts";
import { StoreError } from "./store_error.ts";
import type { Db, Tables } from "./tables.ts";
import { pause } from "../net/time.ts";

/** How long work is tried again while another process holds the lock. */
const LOCK_WAIT_MS = 3_000;
const LOCK_PAUSE_MS = 20;
const QUEUE_WAIT_MS = 5_000;

type Work<T> = (db: Db) => Promise<T>;

interface Connection {
  backend: Backend;
  db: Db;
}

/** It connects at its first use. Whatever goes wrong in the database is a `StoreError`. */
export class Store implements AsyncDisposable {
  #connection: Promise<Connection> | undefined;
  #closed = false;
  /** The last write in this process's queue. */
  #writing: Promise<unknown> = Promise.resolve();

  constructor(private readonly place: StoreConfig, private readonly caCertificates?: string) {}

  static of({ store, caCertificates }: Config): Store | undefined {
    return store && new Store(store, caCertificates);
  }

  /** Connects, and runs the migrations that are due. */
  async open(): Promise<void> {
    await this.#connect();
  }

  async read<T>(work: Work<T>): Promise<T> {
    const { backend, db } = await this.#connect();
    return patiently(backend, () => work(db));
  }

  /**
   * One transaction, which is on the disk when this resolves. No other writer runs meanwhile, on
   * any replica, so what `work` has read stays true. It may be run again, so it must only use `db`.
   */
  async write<T>(work: Work<T>): Promise<T> {
    const connection = await this.#connect();
    const deadline = performance.now() + QUEUE_WAIT_MS;
    // Writers wait here and not in the database, where each would hold a connection that reads
    // need.
    const written = this.#writing.then(() => {
      if (performance.now() < deadline) return transact(connection, work);
      throw new StoreError("store-locked", "the writes before this one took too long");
    });
    this.#writing = written.catch(() => {});
    return written;
  }

  async close(): Promise<void> {
    this.#closed = true;
    const connection = await this.#connection?.catch(() => undefined);
    await connection?.db.destroy();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #connect(): Promise<Connection> {
    if (this.#closed) return Promise.reject(new StoreError("store-unreachable", "it is closed"));
    return this.#connection ??= connect(this.place, this.caCertificates).catch((error) => {
      this.#connection = undefined;
      throw error;
    });
  }
}

/** The libraries are loaded here, so that a gateway without a store does not hold them. */
async function connect(place: StoreConfig, ca: string | undefined): Promise<Connection> {
  const { CamelCasePlugin, Kysely } = await import("kysely");
  const backend = place.kind === "sqlite"
    ? (await import("./sqlite.ts")).sqliteBackend(place.folder)
    : (await import("./postgres.ts")).postgresBackend(place.url, ca);
  const db = new Kysely<Tables>({ dialect: backend.dialect, plugins: [new CamelCasePlugin()] });
  try {
    if (!await isCurrent(db)) await transact({ backend, db }, migrate);
    return { backend, db };
  } catch (error) {
    // A driver that could not start throws the same error again here.
    await db.destroy().catch(() => {});
    throw error;
  }
}

function transact<T>({ backend, db }: Connection, work: Work<T>): Promise<T> {
  return patiently(backend, () =>
    db.transaction().execute(async (transaction) => {
      await backend.lock(transaction);
      return work(transaction);
    }));
}

async function patiently<T>(backend: Backend, attempt: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + LOCK_WAIT_MS;
  while (true) {
    try {
      return await attempt();
    } catch (error) {
      const problem = backend.explain(error);
      if (problem?.code !== "store-locked" || performance.now() > deadline) throw problem ?? error;
      await pause(LOCK_PAUSE_MS * (1 + Math.random()));
    }
  }
}
