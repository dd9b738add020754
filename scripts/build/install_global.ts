/** Adds a `flowgate` command that runs this checkout. Arguments, such as `--root`, go to `deno install`. */
import { PERMISSION_FLAGS, runOrExit } from "./common.ts";

await runOrExit(Deno.execPath(), [
  "install",
  "--global",
  "--name=flowgate",
  "--config=deno.json",
  ...PERMISSION_FLAGS,
  ...Deno.args,
  "main.ts",
]);
