/** Results go to standard output, and all else to standard error. */
import { setImmediate } from "node:timers";
import type { Config } from "../config/config.ts";
import { Log, type LogOptions } from "../observe/log.ts";

const encoder = new TextEncoder();
let unwrittenLog = "";

export function printResult(text: string): void {
  write(Deno.stdout, `${text}\n`);
}

export function printError(text: string): void {
  flushLog();
  write(Deno.stderr, `${text}\n`);
}

export function logSettings(
  { log: { format, level } }: Config,
): Pick<LogOptions, "format" | "level"> {
  return { level, format: format !== "auto" ? format : Deno.stderr.isTerminal() ? "text" : "json" };
}

/**
 * The lines of one turn of the event loop share one write. Call `flushLog` before the process ends.
 */
export function createLog(config: Config): Log {
  return new Log({
    ...logSettings(config),
    write(line): void {
      if (unwrittenLog === "") setImmediate(flushLog);
      unwrittenLog += `${line}\n`;
    },
  });
}

export function flushLog(): void {
  const text = unwrittenLog;
  unwrittenLog = "";
  write(Deno.stderr, text);
}

function write(stream: Pick<typeof Deno.stdout, "writeSync">, text: string): void {
  try {
    for (let bytes = encoder.encode(text); bytes.length > 0;) {
      bytes = bytes.subarray(stream.writeSync(bytes));
    }
  } catch (error) {
    // Whoever was reading has gone, as `head` does.
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}
