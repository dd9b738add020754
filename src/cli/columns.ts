// Lays out the lists that `people` and `keys` print.

import { printable } from "../observe/log.ts";

/** An empty cell shows as a dash. */
export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => printable(cell) || "-"));
  const widths = cells[0]!.map((_, column) => {
    return cells.reduce((widest, row) => Math.max(widest, row[column]!.length), 0);
  });
  return cells.map((row) => row.map((cell, column) => cell.padEnd(widths[column]!)).join("  "))
    .map((line) => line.trimEnd()).join("\n");
}

/** Such as 2026-12-26 21:05 UTC. */
export function minuteOf(time: number | null): string {
  return time === null ? "" : `${new Date(time).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** Each field that is named `…At` becomes an ISO 8601 time. */
export function jsonWithTimes(value: unknown): string {
  const withTime = (key: string, item: unknown): unknown =>
    key.endsWith("At") && typeof item === "number" ? new Date(item).toISOString() : item;
  return JSON.stringify(value, withTime, 2);
}
