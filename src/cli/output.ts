// Results go to standard output, and all else to standard error.

import type { Config } from "../config/config.ts";
import { Log, type LogOptions } from "../observe/log.ts";
import { LogBuffer } from "../observe/log_buffer.ts";

/** How long an exit waits for the log. */
const FLUSH_MS = 2_000;

const encoder = new TextEncoder();
/** Asked once, because asking waits for any write that is under way. */
const logsToTerminal = Deno.stderr.isTerminal();
const logBuffer = new LogBuffer((bytes) => Deno.stderr.write(bytes));

export function printResult(text: string): void {
  write(Deno.stdout, `${text}\n`);
}

export function printError(text: string): void {
  write(Deno.stderr, `${text}\n`);
}

export function logSettings(
  { log: { format, level } }: Config,
): Pick<LogOptions, "format" | "level"> {
  return { level, format: format !== "auto" ? format : logsToTerminal ? "text" : "json" };
}

/** A log that never blocks. Wait for `flushLog` before the process ends. */
export function createLog(config: Config): Log {
  return new Log({ ...logSettings(config), write: (line) => logBuffer.add(line) });
}

export function flushLog(): Promise<void> {
  return logBuffer.flush(FLUSH_MS);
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
