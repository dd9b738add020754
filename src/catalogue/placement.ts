/** Works out which servers a declaration belongs to, from its `server` field. */
import { suggestion } from "../config/values.ts";
import { type Problem, splitList } from "../model.ts";
import type { Declaration } from "../sources/source.ts";

export interface Placement {
  /** Keys of the configuration. */
  readonly servers: readonly string[];
  /** Why its author may have meant other servers than those. */
  readonly problems: readonly Problem[];
}

/** `keys` are the servers that its source may serve on, and `withheld` the others. */
export function place(
  { fields, problems }: Declaration,
  keys: readonly string[],
  withheld: readonly string[] = [],
): Placement {
  const named = [...new Set(splitList(fields["server"] ?? ""))];
  if (named.length === 0) {
    if (keys.length === 1) return { servers: keys, problems: [] };
    if (fields["server"] === undefined && problems.length > 0) return { servers: [], problems };
    const message = "It names no server, and there are several.";
    const fix = `Set its server field to any of ${keys.join(", ")}.`;
    return { servers: [], problems: [{ code: "no-server", message, fix }] };
  }
  const { known = [], unknown = [] } = Object.groupBy(
    named,
    (key) => keys.includes(key) ? "known" : "unknown",
  );
  const served = known.length > 0 ? `, so it is only on ${known.join(", ")}` : "";
  return {
    servers: known,
    problems: unknown.map((key) =>
      withheld.includes(key)
        ? {
          code: "foreign-server",
          message: `Its server "${key}" is not among this Node-RED's servers${served}.`,
          fix: "Add it to that Node-RED's servers in the configuration.",
        }
        : {
          code: "unknown-server",
          message: `Its server "${key}" is not in the configuration${served}.`,
          fix: suggestion(key, keys).trim() || `This gateway has: ${keys.join(", ")}.`,
        }
    ),
  };
}
