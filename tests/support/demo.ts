/** The demo as a child process. */
import project from "../../deno.json" with { type: "json" };
import { Child, ROOT } from "./process.ts";

/** What `deno task demo` runs, with no task runner in between to take a signal. */
export function startDemo(flags: string[], env: Record<string, string> = {}): Child {
  const child = new Child([Deno.execPath(), ...project.tasks.demo.split(" ").slice(1), ...flags], {
    cwd: ROOT,
    env,
  });
  return Object.assign(child, { [Symbol.asyncDispose]: () => child.stop("SIGTERM") });
}
