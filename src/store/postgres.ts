// The store in PostgreSQL, which replicas share.

import process from "node:process";
import { sql } from "kysely";
import { PostgresJSDialect } from "kysely-postgres-js";
import postgres from "postgres";
import { networkCause } from "../net/outbound.ts";
import type { Backend } from "./backend.ts";
import { StoreError, type StoreErrorCode } from "./store_error.ts";

/** "flowgate" in ASCII. */
const WRITER_LOCK = "7380396448181478501";
const BIGINT = 20;
const TIMEOUT_SECONDS = 5;

/** By the start of the SQLSTATE. */
const CODES: [RegExp, StoreErrorCode][] = [
  [/^(08|57P|3D|53300|25P03)/, "store-unreachable"],
  [/^(28|42501|25006)/, "store-forbidden"],
  [/^55P03/, "store-locked"],
  [/^53100/, "store-full"],
  [/^(XX00[12]|42P01)/, "store-damaged"],
];

export function postgresBackend(url: string, caCertificates: string | undefined): Backend {
  return {
    dialect: new PostgresJSDialect({ postgres: connect(url, caCertificates) }),
    async lock(transaction): Promise<void> {
      // A replica that freezes while it is the writer must not hold the others up for long.
      await sql.raw(
        "set local lock_timeout = '3s'; set local idle_in_transaction_session_timeout = '10s'; " +
          `select pg_advisory_xact_lock(${WRITER_LOCK})`,
      ).execute(transaction);
    },
    explain,
  };
}

function connect(url: string, ca: string | undefined): ReturnType<typeof postgres> {
  const verifies = new URL(url).searchParams.get("sslmode") === "verify-full";
  // The driver looks for PG* variables, which flowgate has no permission to read.
  const { env } = process;
  process.env = {};
  try {
    return postgres(url, {
      max: 8,
      connect_timeout: TIMEOUT_SECONDS,
      queue_timeout: TIMEOUT_SECONDS,
      query_timeout: TIMEOUT_SECONDS,
      backoff: () => 0.2,
      fetch_types: false,
      onnotice: () => {},
      connection: { application_name: "flowgate" },
      // Times and counts are far below 2^53.
      types: { bigint: { to: BIGINT, from: [BIGINT], parse: Number, serialize: String } },
      ...verifies && ca !== undefined && { ssl: { ca } },
    }) as ReturnType<typeof postgres>;
  } finally {
    process.env = env;
  }
}

function explain(error: unknown): StoreError | undefined {
  if (error instanceof postgres.PostgresError) {
    const code = CODES.find(([state]) => state.test(error.code))?.[1] ?? "store-failed";
    return new StoreError(code, error.message);
  }
  // The driver's and the socket's errors have codes such as CONNECTION_CLOSED and ECONNREFUSED.
  const code = (error as { code?: unknown } | undefined)?.code;
  if (typeof code !== "string" || !/^[A-Z_]+$/.test(code)) return undefined;
  return new StoreError("store-unreachable", networkCause(error));
}
