// The tests of jobs, on PostgreSQL.

import { rerunOnPostgres } from "../support/on_postgres.ts";

await rerunOnPostgres("jobs");
