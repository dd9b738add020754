import project from "../../deno.json" with { type: "json" };

/**
 * Every build takes its permissions and heap settings from the `flowgate` task, so that they are
 * written once.
 */
export const RUNTIME_FLAGS: string[] = project.tasks.flowgate.split(" ").filter((word) =>
  word.startsWith("--")
);

/** A compiled binary does not read these from `deno.json`. */
export const UNSTABLE_FLAGS: string[] = project.unstable.map((name) => `--unstable-${name}`);

/** It is started by its URL, so no import leads a bundler to it. */
export const WORKER_ENTRY = "src/cli/worker/main.ts";

/** Only a SQLite store starts it. */
export const HISTORY_ENTRY = "src/cli/worker/history_thread.ts";

/** Runs a command, and ends this process too if it fails. */
export async function runOrExit(
  command: string,
  args: string[],
  options: Deno.CommandOptions = {},
): Promise<void> {
  const { code } = await new Deno.Command(command, { ...options, args }).spawn().status;
  if (code !== 0) Deno.exit(code);
}
