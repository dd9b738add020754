import { printable } from "../observe/log.ts";

/** JSON leaves some control characters and all invisible marks as they are, and it may be read on a terminal. */
export function formatJson(report: unknown): string {
  return JSON.stringify(report, null, 2).split("\n").map(printable).join("\n");
}
