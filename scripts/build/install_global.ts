/**
 * Adds a `flowgate` command that runs this checkout. Arguments, such as `--root`, go to
 * `deno install`.
 */
import { runOrExit, RUNTIME_FLAGS } from "./common.ts";

await runOrExit(Deno.execPath(), [
  "install",
  "--global",
  "--name=flowgate",
  "--config=deno.json",
  ...RUNTIME_FLAGS,
  ...Deno.args,
  "main.ts",
]);
