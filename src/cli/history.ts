// `flowgate history`: prints the audit lines that the store holds.

import { joinLine } from "../store/history_line.ts";
import { filterOf } from "../history/search.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../net/time.ts";
import { formatFields, printable } from "../observe/log.ts";
import { readLines, type StoredLine } from "../store/history.ts";
import { type Command, EXIT_OK, type Invocation, UsageError } from "./command.ts";
import { printError, printResult } from "./output.ts";
import { withStore } from "./store.ts";

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, 1_000],
  [/^(m|mins?|minutes?)$/, MINUTE_MS],
  [/^(h|hours?)$/, HOUR_MS],
  [/^(d|days?)$/, DAY_MS],
  [/^(w|weeks?)$/, 7 * DAY_MS],
];
const DATE = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|utc|[+-]\d\d:?\d\d)?)?$/;

export const history: Command = {
  summary: "Prints past calls, refusals and changes from the store, oldest first.",
  details: "Letter case does not count in a filter. Times are UTC.",
  options: {
    person: { value: "NAME", about: "A name or a sub; (unknown) for callers who have neither." },
    tool: { value: "NAME", about: "A tool, a prompt or a resource." },
    server: { value: "KEY", about: "Only this server. Default: all." },
    outcome: {
      value: "WORD",
      about: "answered, failed, refused or change; or one outcome or event, such as denied.",
    },
    since: { value: "TIME", about: "Such as 30m, 12h, 7d, yesterday, 2026-12-24 or an ISO time." },
    search: { value: "WORDS", about: "Each must be in the line, outside its arguments." },
    limit: { value: "N", about: "Only the latest N lines." },
    json: { about: "Prints one JSON object a line, as the log does." },
  },
  usesStore: true,
  async run(invocation): Promise<number> {
    const filter = filterOf({
      person: invocation.text("person"),
      tool: invocation.text("tool"),
      server: invocation.text("server"),
      outcome: invocation.text("outcome"),
      text: invocation.text("search"),
    });
    const since = parseSince(invocation.text("since"), Date.now());
    const limit = limitOf(invocation);
    const format = invocation.has("json") ? asJson : asText;
    let count = 0;
    const print = (lines: readonly StoredLine[]): void => {
      count += lines.length;
      if (lines.length > 0) printResult(lines.map((line) => printable(format(line))).join("\n"));
    };
    await withStore(invocation, invocation.loadConfig({}), (store) =>
      store.read(async (db) => {
        if (limit === undefined) {
          for await (const lines of readLines(db, filter, since, "asc")) print(lines);
          return;
        }
        const latest: StoredLine[] = [];
        for await (const lines of readLines(db, filter, since, "desc")) {
          if (latest.push(...lines) >= limit) break;
        }
        print(latest.slice(0, limit).reverse());
      }), { onlyLooks: true });
    if (count === 0) printError("No line matches.");
    return EXIT_OK;
  },
};

export function parseSince(typed: string | undefined, now: number): number {
  if (typed === undefined) return 0;
  const text = typed.trim().toLowerCase();
  const daysBack = ["today", "yesterday"].indexOf(text);
  if (daysBack >= 0) return (Math.floor(now / DAY_MS) - daysBack) * DAY_MS;

  const [, amount, unitName = ""] = /^(\d{1,9}(?:\.\d+)?) ?([a-z]+)(?: ago)?$/.exec(text) ?? [];
  const unit = UNITS.find(([name]) => name.test(unitName))?.[1];
  if (unit) return Math.max(0, Math.round(now - Number(amount) * unit));

  const [, day, clock = "00:00", zone = "z"] = DATE.exec(text) ?? [];
  const time = Date.parse(`${day}T${clock}${/^[+-]/.test(zone) ? zone : "Z"}`);
  // Date.parse takes 30 February for a day in March.
  if (day && time >= 0 && new Date(day).toISOString().startsWith(day)) return time;
  throw new UsageError(
    `--since cannot read ${JSON.stringify(typed)}. Write a length such as 30m, 12h or 7d, ` +
      "or a time such as 2026-12-24 or 2026-12-24T18:00+01:00.",
  );
}

function limitOf(invocation: Invocation): number | undefined {
  const typed = invocation.text("limit")?.trim();
  if (typed === undefined) return undefined;
  if (/^[1-9]\d{0,5}$/.test(typed)) return Number(typed);
  throw new UsageError("--limit takes a whole number from 1 to 999999.");
}

function asJson(line: StoredLine): string {
  return JSON.stringify(joinLine(line));
}

function asText(line: StoredLine): string {
  const { time, level: _, message, ...fields } = joinLine(line);
  return `${String(time).slice(0, 19).replace("T", " ")} ${message}${formatFields(fields)}`;
}
