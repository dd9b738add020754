// The little in which the two databases differ.

import type { Dialect } from "kysely";
import type { StoreError } from "./store_error.ts";
import type { Db } from "./tables.ts";

export interface Backend {
  dialect: Dialect;
  /** Runs first in each transaction, and makes it the only writer. */
  lock(transaction: Db): Promise<void>;
  /** Undefined for an error that is not the database's. */
  explain(error: unknown): StoreError | undefined;
}
