// One look at one of `mcpServers`, for `accept` and `import --mcp`.

import { stringify } from "yaml";
import type { Config } from "../config/config.ts";
import { mcpServersOf } from "../config/mcp_servers.ts";
import { suggestion } from "../config/values.ts";
import { ProblemError } from "../model.ts";
import { printable } from "../observe/log.ts";
import { needsTask } from "../sources/mcp_server/declarations.ts";
import { McpSource } from "../sources/mcp_server/source.ts";
import type { Store } from "../store/store.ts";
import { UsageError } from "./command.ts";

const MAX_COMMENT = 84;

export async function readMcpServer(
  config: Config,
  key: string,
  store: Store | undefined,
): Promise<McpSource & Disposable> {
  const server = mcpServersOf(config).find((each) => each.key === key);
  if (!server) {
    const hint = suggestion(key, Object.keys(config.mcpServers)) || " Add it there, with its url.";
    throw new UsageError(`mcpServers has no ${JSON.stringify(key)}.${hint}`);
  }
  const source = new McpSource(server, config, { store });
  await source.refresh();
  if (!source.problem) return Object.assign(source, { [Symbol.dispose]: () => source.stop() });
  source.stop();
  const { code, message, fix } = source.problem;
  throw new ProblemError(code, message, fix);
}

/** The block `tools`, indented for its place in the file. */
export function draftTools({ offered }: McpSource): string {
  const lines = offered.flatMap((tool) => {
    const { name, description = "" } = tool;
    if (/\s/.test(name) || printable(name) !== name) {
      return `# Left out, as no tool can have this name: ${printable(JSON.stringify(name))}`;
    }
    if (needsTask(tool)) return `# Left out, as it runs only as a task: ${name}`;
    const summary = printable(
      description.trim().split("\n")[0]!.slice(0, MAX_COMMENT).toWellFormed(),
    );
    const block = stringify({ [name]: { groups: "admin" } }).trimEnd().split("\n");
    return [
      ...summary ? [`# ${summary}`] : [],
      ...block,
    ];
  });
  return [
    "    # Each is open to admin alone. Remove those that you do not want served.",
    "    tools:",
    ...lines.map((line) => `      ${line}`),
  ].join("\n");
}
