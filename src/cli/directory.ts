// What the actions of `people` and `keys` share: the store, and the audit lines of their changes.

import type { Directory } from "../auth/accounts/people.ts";
import type { Config } from "../config/config.ts";
import { archiveOf } from "../history/archive.ts";
import { splitLine } from "../store/history_line.ts";
import type { StoreOptions } from "../store/store.ts";
import { describeProblem, type JsonObject, problemOf } from "../model.ts";
import { EXIT_OK, type Invocation, UsageError } from "./command.ts";
import { printError } from "./output.ts";
import { withStore } from "./store.ts";

export async function withDirectory(
  invocation: Invocation,
  work: (directory: Directory) => Promise<void>,
  options?: StoreOptions,
): Promise<number> {
  const config = invocation.loadConfig({});
  const changes: JsonObject[] = [];
  const onChange: Directory["onChange"] = (event, details) =>
    void changes.push({ event, ...details });
  try {
    await withStore(
      invocation,
      config,
      (store) => work({ store, config, now: Date.now, onChange }),
      options,
    );
  } finally {
    await recordChanges(config, changes);
  }
  return EXIT_OK;
}

/** The change has been made, so a failure here is only a warning. */
export async function recordChanges(config: Config, changes: readonly JsonObject[]): Promise<void> {
  if (changes.length === 0 || config.history.days === 0) return;
  const lines = changes.map((change) =>
    splitLine(Date.now(), "admin", { ...change, by: "command" })
  );
  const archive = archiveOf(config)!;
  try {
    await archive.add(lines);
  } catch (error) {
    printError(`Warning: the history lacks this change. ${describeProblem(problemOf(error))}`);
  } finally {
    await archive.close();
  }
}

/** `--days`. Null is for good, and undefined is not given. */
export function daysOf(invocation: Invocation): number | null | undefined {
  const typed = invocation.text("days")?.trim().toLowerCase();
  if (typed === undefined) return undefined;
  if (typed === "forever") return null;
  if (/^\d*\.?\d+$/.test(typed)) return Number(typed);
  throw new UsageError("--days takes a number such as 7 or 0.5, or the word forever.");
}
