// The block `mcpServers`: other MCP servers whose tools are served behind the gates.

import * as z from "zod";
import type { Config } from "./config.ts";
import type { Inconsistency } from "./consistency.ts";
import { BUILTIN_NAMES, findUnknownServers, MAIN, ownerOf } from "./node_reds.ts";
import * as value from "./values.ts";

/** The gateway writes these itself. */
const OWN_HEADERS = /^(host|accept.*|content-.*|transfer-encoding|connection|mcp-.*)$/i;
const CREDENTIAL_NAME = /auth|cookie|credential|key|pass|secret|token/i;

const headerName = (name: string): boolean => /^[\w-]+$/.test(name) && !OWN_HEADERS.test(name);

export const mcpServer = value.block({
  /** Its endpoint for Streamable HTTP. */
  url: value.parsed(
    "an http:// or https:// address with no login in it, such as http://localhost:3001/mcp",
    (input) => {
      const url = URL.parse(input);
      return url && /^https?:$/.test(url.protocol) && !url.username && !url.password
        ? url.href
        : undefined;
    },
  ),
  /** Put before the names of its tools. */
  prefix: value.toolPrefix("ha_").default(""),
  /** Where it may serve. Default: all. */
  servers: value.list(value.text).optional(),
  headers: value.mapOf(
    value.parsed(
      "text on one line, in ASCII",
      (input) => /^[ -~]+$/.test(input) ? input : undefined,
    ),
    "must be a block of headers, such as Authorization: Bearer TOKEN.",
  ).refine(
    (headers) => Object.keys(headers).every(headerName),
    "has a name that is no header's, or that flowgate sets itself. Remove it.",
  ).default({}),
  /** Each call then carries its caller's own token. */
  connection: value.text.optional(),
  /** The person whose connection reads the list of tools. */
  listAs: value.text.optional(),
  /** Whether its tools' own views (MCP Apps) are passed on. */
  views: value.flag.default(false),
  /** Whether a tool that has changed is held back until it is accepted. */
  pin: value.flag.default(true),
  pollSeconds: value.seconds(0.1, 3600).default(10),
  /** By their own names. Each has the fields of `mcp-in`, which `sources/mcp_server/` reads. */
  tools: value.mayBeBare(value.mapOf(
    value.mayBeBare(
      z.looseObject({}, { error: "must be a block of keys, such as groups: admin." }),
    ),
    "must be a block of the server's tools. flowgate import --mcp KEY prints one.",
  )).refine(
    (tools) => Object.keys(tools).every((name) => !/\s/.test(name)),
    "has a name with a space in it, which MCP does not allow for a tool.",
  ).prefault({}),
});

export interface McpServer extends z.output<typeof mcpServer> {
  readonly key: string;
  /** Its block in the file. */
  readonly setting: string;
  readonly servers: string[];
}

export function mcpServersOf({ mcpServers, servers }: Config): McpServer[] {
  return Object.entries(mcpServers).map(([key, block]) => ({
    ...block,
    key,
    setting: `mcpServers.${key}`,
    servers: block.servers ?? servers.map(({ key }) => key),
  }));
}

/**
 * The secrets in its headers and its address. Some servers' key is their path, so a long one counts.
 * A short secret could not be told from other text.
 */
export function credentialsOf({ headers, url }: Pick<McpServer, "headers" | "url">): string[] {
  const { pathname, search, searchParams } = new URL(url);
  const valuesOf = (pairs: string[][]): string[] =>
    pairs.filter(([name]) => CREDENTIAL_NAME.test(name!)).map(([, text = ""]) => text);
  // A server may repeat a parameter as it was typed, or decoded, where + has become a space.
  const typed = search.slice(1).split("&").map((pair) => pair.split(/=(.*)/));
  const parameters = valuesOf([...typed, ...searchParams]);
  const words = [...valuesOf(Object.entries(headers)), ...parameters]
    .flatMap((text) => text.split(/[ ;]/));
  return [...new Set([...parameters, ...words, pathname])].filter((word) => word.length >= 16);
}

/** MCP allows dots in a name, which many clients refuse. */
export function servedName({ prefix }: Pick<McpServer, "prefix">, tool: string): string {
  return prefix + tool.replace(/[^\w-]/g, "_");
}

/** The names that these tools have on the server with this key. */
export function mcpToolNames(config: Config, server: string): Set<string> {
  const own = mcpServersOf(config).filter(({ servers }) => servers.includes(server));
  return new Set(
    own.flatMap((each) => Object.keys(each.tools).map((tool) => servedName(each, tool))),
  );
}

export function* checkMcpServers(config: Config): Generator<Inconsistency> {
  const taken = new Map<string, string>();
  for (const each of mcpServersOf(config)) {
    const path = ["mcpServers", each.key];
    yield* findUnknownServers(config, each.servers, [...path, "servers"]);
    yield* checkConnection(config, each);
    for (const tool of Object.keys(each.tools)) {
      const name = servedName(each, tool);
      const owner = ownerOf(config, "tool", name);
      const rivals = config.servers.filter(({ key }) => each.servers.includes(key)).map(
        (server) => {
          const rival = taken.get(`${server.key} ${name}`);
          taken.set(`${server.key} ${name}`, `a tool of ${each.setting}`);
          return Object.hasOwn(server.httpTools, name) ? "one of httpTools" : rival;
        },
      );
      const rival = BUILTIN_NAMES.includes(name)
        ? "a built-in tool"
        : owner === MAIN
        ? rivals.find(Boolean)
        : `a name of nodeReds.${owner}`;
      if (!rival) continue;
      const message = `would be served as ${name}, which is ${rival}. Choose another prefix.`;
      yield { path: [...path, "tools", tool], message };
    }
  }
}

function* checkConnection({ connections }: Config, server: McpServer): Generator<Inconsistency> {
  const { key, connection, listAs } = server;
  const path = ["mcpServers", key];
  if (connection === undefined) {
    const message = "does nothing without connection. Add that, or remove this.";
    if (listAs !== undefined) yield { path: [...path, "listAs"], restsOn: [path], message };
  } else if (!Object.hasOwn(connections, connection)) {
    const fix = value.suggestion(connection, Object.keys(connections)) || " Add it there.";
    const message = `names "${connection}", which is not one of connections.${fix}`;
    yield { path: [...path, "connection"], restsOn: [["connections"]], message };
  }
}
