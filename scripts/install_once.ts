// Installs the pinned programs that `deno task clients` and `deno task peers` run, under dist/.

import { existsSync } from "node:fs";
import { runOrExit } from "./build/common.ts";

/** Runs the commands, unless these very ones have succeeded for this folder before. */
export async function installOnce(folder: string, commands: readonly string[][]): Promise<void> {
  const [marker, wanted] = [`${folder}/installed.json`, JSON.stringify(commands)];
  if (existsSync(marker) && Deno.readTextFileSync(marker) === wanted) return;
  console.error(`Installing into ${folder}`);
  for (const [program, ...args] of commands) {
    await runOrExit(program!, args).catch((error) => {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
      console.error(`This needs ${program}. Install it, and try again.`);
      Deno.exit(1);
    });
  }
  Deno.writeTextFileSync(marker, wanted);
}
