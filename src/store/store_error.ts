// Why the store cannot be used, as an error that callers turn into a 503 or an exit status.

import { ProblemError } from "../model.ts";

export type StoreErrorCode =
  | "store-unreachable"
  | "store-forbidden"
  | "store-locked"
  | "store-full"
  | "store-damaged"
  | "store-newer"
  | "store-older"
  | "store-replaced"
  | "store-tls"
  | "store-failed";

const FIXES: Record<StoreErrorCode, string> = {
  "store-unreachable": "Check that the database is running, and that `store` names it.",
  "store-forbidden": "Check `store`, and give flowgate's user the right to read and write there.",
  "store-locked": "Close the program that holds it open for writing.",
  "store-full": "Free some space on its disk.",
  "store-damaged": "Stop flowgate, and put a backup in its place with flowgate restore FILE.",
  "store-newer": "Upgrade flowgate, or restore a backup from this release.",
  "store-older": "The gateway does so when you start it on this release. Make a backup first.",
  "store-replaced": "Restart flowgate. To bring a backup back, stop it and use flowgate restore.",
  "store-tls": "Check the host, sslmode and sslrootcert in `store`, and `caFile`.",
  "store-failed": "Check the database's own log and its disk.",
};

export class StoreError extends ProblemError<StoreErrorCode> {
  /** `cause` is the database's own short account, which holds no stored value. */
  constructor(code: StoreErrorCode, cause: string) {
    super(code, `The store cannot be used: ${cause}.`, FIXES[code]);
  }
}

/** For `catch`, where the work goes on without the store. Any other error is thrown again. */
export function ifStoreIsAway(error: unknown): undefined {
  if (!(error instanceof StoreError)) throw error;
}
