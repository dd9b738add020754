import { printable } from "../observe/log.ts";

export type KeyPath = readonly (string | number)[];

/** One thing wrong with a configuration. The message continues the key's path, and ends with the cure. */
export interface Fault {
  path: KeyPath;
  message: string;
}

export function formatFault({ path, message }: Fault): string {
  const key = path.map((step, index) => typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`);
  // A key that has run into its value, as in `token:VALUE`, may hold a secret.
  return printable(`${key.join("").replace(/([:=\s]).*/s, "$1…") || "the file"} ${message}`);
}

export class ConfigError extends Error {
  constructor(readonly file: string, readonly faults: readonly Fault[]) {
    const count = faults.length === 1 ? "1 fault" : `${faults.length} faults`;
    super([`${printable(file)} has ${count}:`, ...faults.map((fault) => `  ${formatFault(fault)}`)].join("\n"));
  }
}
