import { call } from "./call.ts";
import { check } from "./check.ts";
import type { Command } from "./command.ts";
import { doctor } from "./doctor.ts";
import { explain } from "./explain.ts";
import { init } from "./init.ts";
import { install } from "./install.ts";
import { migrate } from "./migrate.ts";
import { nodes } from "./nodes.ts";
import { serve } from "./serve.ts";
import { stdio } from "./stdio.ts";
import { version } from "./version.ts";

/** In the order of the help. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  init,
  install,
  nodes,
  serve,
  stdio,
  call,
  check,
  doctor,
  explain,
  migrate,
  version,
};
