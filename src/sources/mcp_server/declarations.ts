// Sets the tools that the configuration names beside those that the server offers.

import type { Tool } from "@modelcontextprotocol/client";
import { stringify as canonicalJson } from "safe-stable-stringify";
import { type McpServer, servedName } from "../../config/mcp_servers.ts";
import type { ConfigProblem, KeyPath } from "../../config/problem.ts";
import { suggestion } from "../../config/values.ts";
import { isJsonObject, type JsonObject, messageOf, type Problem } from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import { hashOf } from "../../net/secret.ts";
import { fieldText } from "../configured_fields.ts";
import type { Backend, Declaration } from "../source.ts";

const BLOCK = {
  ownKeys: [],
  noEffect: {
    tool: "would do nothing: the block's own key is the tool's name. Remove it.",
    server: "would do nothing here. Name the servers beside url, under servers.",
    connection: "would do nothing here. Name it beside url, for all of the server's tools.",
    topic: "would do nothing: no flow runs. Remove it.",
    exposeClaims: "would do nothing: another server is told nothing of the caller. Remove it.",
  },
};

/** Starts the id of a view's route. The configuration takes no tool with a space in its name. */
export const VIEW_ROUTE = "view of ";
const VIEW_GATES = ["server", "groups", "scopes", "connection"];

/** A schema is compiled while all other calls wait, and each client's list carries it. */
const MAX_TOOL_CHARACTERS = 100_000;

const OTHER_NAMES: Problem = {
  code: "other-names",
  message: "One of its rules has in, and that server may have other names for the same thing.",
  fix: "Use notIn, and list what is allowed.",
};

export interface ConfiguredTool {
  /** As its server calls it. */
  readonly own: string;
  readonly name: string;
  readonly path: KeyPath;
  readonly fields: Readonly<Record<string, string>>;
  readonly problems: readonly ConfigProblem[];
}

export function configuredToolsOf(server: McpServer): ConfiguredTool[] {
  return Object.entries(server.tools).map(([own, block]) => {
    const path = ["mcpServers", server.key, "tools", own];
    const fields: Record<string, string> = {
      server: server.servers.join(),
      connection: server.connection ?? "",
    };
    const problems: ConfigProblem[] = [];
    for (const [key, value] of Object.entries(block)) {
      try {
        fields[key] = fieldText(key, value, BLOCK);
      } catch (error) {
        problems.push({ path: [...path, key], message: messageOf(error) });
      }
    }
    return { own, name: servedName(server, own), path, fields, problems };
  });
}

export function backendOf(server: McpServer): Backend {
  const names = new Set(Object.keys(server.tools).map((tool) => servedName(server, tool)));
  return {
    key: server.setting,
    noun: "MCP server",
    name: `MCP server ${server.key}`,
    servers: server.servers,
    hasForeignViews: server.views,
    owns: (_config, key, kind, name) =>
      server.servers.includes(key) &&
      (kind === "tool" ? names.has(name) : [...names].some((tool) => viewOf(tool) === name)),
    asServed: (declaration) => declaration,
    // Every name is the configuration's. The server chooses none.
    findOwnershipViolation: () => undefined,
  };
}

/** Where the gateway serves a tool's own view. The server chooses no address here. */
function viewOf(servedTool: string): string {
  return `ui://flowgate/views/${servedTool}`;
}

/** Its address at its server. */
export function ownViewOf(tool: Tool): string | undefined {
  const uri = uiOf(tool)["resourceUri"];
  return typeof uri === "string" && uri.startsWith("ui://") ? uri : undefined;
}

/** It can only narrow who calls the tool, so it needs no pin. */
function visibilityOf(tool: Tool): Declaration["visibility"] {
  const { visibility } = uiOf(tool);
  if (!Array.isArray(visibility)) return undefined;
  return (["model", "app"] as const).filter((who) => visibility.includes(who));
}

function uiOf({ _meta: meta }: Tool): JsonObject {
  return isJsonObject(meta?.["ui"]) ? meta["ui"] : {};
}

/** The gateway makes no tasks at another server. */
export function needsTask({ execution }: Tool): boolean {
  return execution?.taskSupport === "required";
}

/** All of a tool that reaches a model or a person. Its hints are the server's word, and do not. */
export function definitionOf(tool: Tool): string {
  const { title, description, inputSchema, outputSchema } = tool;
  return canonicalJson({ title, description, inputSchema, outputSchema, view: ownViewOf(tool) })!;
}

export function declareOffline({ own, name, path, fields }: ConfiguredTool): Declaration {
  const rules = [parseJson(fields["rules"] ?? "")].flat();
  return {
    kind: "tool",
    name,
    fields,
    setting: path.join("."),
    problems: [],
    warnings: rules.some((rule) => isJsonObject(rule) && "in" in rule) ? [OTHER_NAMES] : [],
    route: { id: own, checked: "" },
    node: undefined,
  };
}

/** The tool, and then its own view if that is passed on. */
export function declare(
  server: McpServer,
  configured: ConfiguredTool,
  offered: ReadonlyMap<string, Tool>,
  hasChanged: boolean,
): Declaration[] {
  const offline = declareOffline(configured);
  const tool = offered.get(configured.own);
  if (!tool) return [{ ...offline, problems: [notOffered(configured, [...offered.keys()])] }];
  if (needsTask(tool)) return [{ ...offline, problems: [onlyAsTask(configured)] }];
  if (hasChanged) return [{ ...offline, problems: [changed(server)] }];
  const hasView = server.views && ownViewOf(tool) && configured.fields["view"] === undefined;
  const fields = {
    title: tool.title ?? "",
    description: tool.description ?? "",
    schema: JSON.stringify(tool.inputSchema),
    outputSchema: JSON.stringify(tool.outputSchema ?? {}),
    ...hasView && { view: viewOf(configured.name) },
    ...configured.fields,
  };
  const { title, description, schema, outputSchema } = fields;
  if ((title + description + schema + outputSchema).length > MAX_TOOL_CHARACTERS) {
    return [{ ...offline, problems: [tooLong(configured)] }];
  }
  const declaration = {
    ...offline,
    fields,
    visibility: server.views ? visibilityOf(tool) : undefined,
    route: { id: configured.own, checked: hashOf(definitionOf(tool)) },
    destination: JSON.stringify([server.url, configured.own]),
  };
  return hasView ? [declaration, declareView(declaration)] : [declaration];
}

/** It is for those who may use its tool. */
function declareView({ name, fields, route, ...tool }: Declaration): Declaration {
  const uri = viewOf(name);
  const gates = VIEW_GATES.map((field) => [field, fields[field] ?? ""]);
  return {
    ...tool,
    kind: "resource",
    name: uri,
    fields: { ...Object.fromEntries(gates), uri },
    warnings: [],
    route: { ...route, id: VIEW_ROUTE + route.id },
  };
}

function notOffered({ own, path }: ConfiguredTool, names: readonly string[]): Problem {
  return {
    code: "not-offered",
    message: `Its server has no tool ${JSON.stringify(own)}, or describes it wrongly.`,
    fix: suggestion(own, names).trim() || `Remove ${path.join(".")}, or turn the tool on there.`,
  };
}

function onlyAsTask({ path }: ConfiguredTool): Problem {
  return {
    code: "needs-task",
    message: "Its server runs it only as a task, and flowgate makes no tasks there.",
    fix: `Remove ${path.join(".")}.`,
  };
}

function tooLong({ path }: ConfiguredTool): Problem {
  return {
    code: "too-long",
    message: `Its description and schemas have more than ${MAX_TOOL_CHARACTERS} characters.`,
    fix: `Set a shorter description, schema or outputSchema in ${path.join(".")}.`,
  };
}

function changed({ key }: McpServer): Problem {
  return {
    code: "changed",
    message: "Its server has changed its description or its schema.",
    fix: `Read the difference, and accept it: in the console, or with flowgate accept ${key}.`,
  };
}
