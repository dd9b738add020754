// The tests of sign-in, on PostgreSQL.

import { rerunOnPostgres } from "../support/on_postgres.ts";

await rerunOnPostgres("sign_in");
