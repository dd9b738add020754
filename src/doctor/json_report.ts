/** What `--json` prints for `doctor` and `explain`. */
import { isJsonObject } from "../model.ts";
import { printable } from "../observe/log.ts";

export function formatJson(report: unknown): string {
  // JSON leaves some control characters and all invisible marks as they are, and it may be read on
  // a terminal.
  return JSON.stringify(report, withCure, 2).split("\n").map(printable).join("\n");
}

/** Programs written for 0.1.0 read `fix` under the name `cure`. */
function withCure(_key: string, value: unknown): unknown {
  return isJsonObject(value) && "fix" in value ? { ...value, cure: value["fix"] } : value;
}
