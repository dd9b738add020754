// The store as one SQLite file, through `node:sqlite`.

import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import {
  CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type SqliteDatabase,
  SqliteDialect,
  SqliteDriver,
} from "kysely";
import { messageOf } from "../model.ts";
import type { Backend } from "./backend.ts";
import { databaseFile } from "./folder.ts";
import { StoreError, type StoreErrorCode } from "./store_error.ts";

/** `node:sqlite` blocks its thread, so the longer wait for a lock is left to `Store`. */
const BUSY_MS = 5;

/** Deno gives no result code, only SQLite's fixed text for it. */
const CODES: [RegExp, StoreErrorCode][] = [
  [/is locked|locking protocol/, "store-locked"],
  [/disk is full/, "store-full"],
  [/malformed|not a database|no such table/, "store-damaged"],
  [/readonly|unable to open/, "store-forbidden"],
];

export function sqliteBackend(folder: string): Backend {
  const database = async (): Promise<SqliteDatabase> => adapt(await openFile(folder));
  const dialect = new SqliteDialect({ database });
  dialect.createDriver = (): Driver => new ImmediateDriver({ database });
  return { dialect, lock: () => Promise.resolve(), explain };
}

/** Copies a store that may be in use. `target` must be an empty file. */
export async function copySqlite(folder: string, target: string): Promise<void> {
  const { backup } = await import("node:sqlite");
  try {
    using source = await openFile(folder);
    const verdict = source.prepare("pragma quick_check(1)").get()?.["quick_check"];
    if (verdict !== "ok") throw new StoreError("store-damaged", "its file is damaged");
    await backup(source, target);
  } catch (error) {
    throw explain(error) ?? error;
  }
}

/** A plain `begin` would read first, and could then fail to become the writer. */
class ImmediateDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("begin immediate"));
  }
}

async function openFile(folder: string): Promise<DatabaseSync> {
  // Imported here, because the runtime of the offline test binary has no such module.
  const { DatabaseSync } = await import("node:sqlite");
  const database = new DatabaseSync(databaseFile(folder), { timeout: BUSY_MS });
  try {
    // With `full`, a commit is on the disk before anyone is told of it.
    database.exec("pragma journal_mode = wal; pragma synchronous = full; pragma foreign_keys = on");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Kysely expects the interface of `better-sqlite3`. */
function adapt(database: DatabaseSync): SqliteDatabase {
  return {
    close: () => database.close(),
    get inTransaction(): boolean {
      return database.isTransaction;
    },
    prepare(sql) {
      const statement = database.prepare(sql);
      return {
        reader: statement.columns().length > 0,
        all: (values) => statement.all(...values as SQLInputValue[]),
        run: (values) => statement.run(...values as SQLInputValue[]),
        iterate: (values) => statement.iterate(...values as SQLInputValue[]),
      };
    },
  };
}

function explain(error: unknown): StoreError | undefined {
  if ((error as { code?: unknown } | undefined)?.code !== "ERR_SQLITE_ERROR") return undefined;
  const cause = messageOf(error);
  return new StoreError(CODES.find(([text]) => text.test(cause))?.[1] ?? "store-failed", cause);
}
