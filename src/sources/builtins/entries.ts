import type { ServerConfig } from "../../config/config.ts";
import type { Tool } from "../../model.ts";
import type { Entry } from "../../catalogue/entry.ts";
import type { Schemas } from "../../schema/schemas.ts";
import type { Builtin } from "./builtin.ts";
import { echoTool } from "./echo_tool.ts";
import { getFlowTool, type ReadFlows } from "./get_flow.ts";
import { readFileTool } from "./read_file.ts";

export type { ReadFlows };

/** The built-in tools that a server has turned on. */
export function builtinEntries(
  { builtins }: ServerConfig,
  schemas: Schemas,
  readFlows: ReadFlows,
  secrets: readonly string[],
): Entry[] {
  const entry = (name: string, gate: Pick<Tool, "groups" | "scopes">, builtin: Builtin): Entry => ({
    ...schemas.input(builtin.schema),
    kind: "tool",
    name,
    description: builtin.description,
    groups: gate.groups,
    scopes: gate.scopes,
    rules: [],
    confirm: false,
    hints: { readOnly: true, destructive: false, idempotent: true },
    target: builtin.run,
    outputSchema: undefined,
    validateOutput: undefined,
    mimeType: undefined,
    template: undefined,
    node: undefined,
  });
  const entries: Entry[] = [];
  if (builtins.echo_tool) entries.push(entry("echo_tool", builtins.echo_tool, echoTool));
  if (builtins.get_flow) {
    entries.push(entry("get_flow", builtins.get_flow, getFlowTool(readFlows, secrets)));
  }
  if (builtins.read_file) {
    entries.push(entry("read_file", builtins.read_file, readFileTool(builtins.read_file)));
  }
  return entries;
}
