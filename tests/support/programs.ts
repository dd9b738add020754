/** The programs that tests/system/ needs, and where they are on this machine. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export interface Program {
  /** Any one of these on PATH will do. */
  commands: string[];
  /** The Debian package that has it. `.ci/run` installs what is missing by this name. */
  debian: string;
  neededFor: string;
  /** A variable that may give its path instead. */
  variable?: string;
}

export const PROGRAMS = {
  node: { commands: ["node"], debian: "nodejs", neededFor: "Node-RED 4" },
  chromium: {
    commands: ["chromium", "chromium-browser", "google-chrome"],
    debian: "chromium",
    neededFor: "pages in a browser",
    variable: "CHROMIUM",
  },
  caddy: { commands: ["caddy"], debian: "caddy", neededFor: "reverse proxies" },
  openssl: { commands: ["openssl"], debian: "openssl", neededFor: "a private authority" },
  systemd: { commands: ["systemd-analyze"], debian: "systemd", neededFor: "the systemd unit" },
  sh: { commands: ["sh"], debian: "dash", neededFor: "lines that users paste" },
  ps: { commands: ["ps"], debian: "procps", neededFor: "processes left behind" },
  script: { commands: ["script"], debian: "bsdutils", neededFor: "the log on a terminal" },
  mkfifo: { commands: ["mkfifo"], debian: "coreutils", neededFor: "named pipes" },
} satisfies Record<string, Program>;

export function findProgram({ commands, variable }: Program): string | undefined {
  const chosen = variable && Deno.env.get(variable);
  if (chosen) return existsSync(chosen) ? chosen : undefined;
  const folders = Deno.env.get("PATH")?.split(delimiter) ?? [];
  const paths = commands.flatMap((command) => folders.map((folder) => join(folder, command)));
  return paths.find((path) => existsSync(path));
}
