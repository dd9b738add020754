import type { ServerConfig } from "../../config/config.ts";
import type { Tool } from "../../model.ts";
import type { FlowNode } from "../../node_red/flows.ts";
import type { Entry } from "../entry.ts";
import type { Schemas } from "../schemas.ts";
import type { Builtin } from "./builtin.ts";
import { echoTool } from "./echo_tool.ts";

/** The flows as they are deployed now. Rejects, with the cause, if Node-RED cannot be read. */
export type ReadFlows = () => Promise<readonly FlowNode[]>;

/** The built-in tools that a server has turned on. */
export function builtinEntries({ builtins }: ServerConfig, schemas: Schemas, _readFlows: ReadFlows): Entry[] {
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
  return entries;
}
