// What a built-in tool is.

import type { Answer, JsonObject } from "../../model.ts";

/**
 * A tool that the gateway runs itself. Each only reads, and passes the same gates and checks as a
 * flow's.
 */
export interface Builtin {
  readonly description: string;
  readonly schema: JsonObject;
  /** Gets arguments that fit `schema`. */
  readonly run: (args: JsonObject) => Answer | Promise<Answer>;
}
