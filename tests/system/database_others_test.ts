// The other tests of the store, on PostgreSQL.

import { rerunOnPostgres } from "../support/on_postgres.ts";

await rerunOnPostgres("others");
