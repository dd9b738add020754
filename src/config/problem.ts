// A mistake in the configuration, and how it is printed.

import { printable } from "../observe/log.ts";

export type KeyPath = readonly (string | number)[];

/**
 * One thing wrong with a configuration. The message continues the key's path, and ends with the
 * fix.
 */
export interface ConfigProblem {
  path: KeyPath;
  message: string;
}

export function formatProblem({ path, message }: ConfigProblem): string {
  const key = path.map((step, index) =>
    typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`
  );
  // A key that has run into its value, as in `token:VALUE`, may hold a secret.
  return printable(`${key.join("").replace(/([:=\s]).*/s, "$1…") || "the file"} ${message}`);
}

export class ConfigError extends Error {
  constructor(readonly file: string, readonly problems: readonly ConfigProblem[]) {
    const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
    super(
      [
        `${printable(file)} has ${count}:`,
        ...problems.map((problem) => `  ${formatProblem(problem)}`),
      ].join("\n"),
    );
  }
}
