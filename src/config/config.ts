/**
 * A checked configuration with its defaults worked out. It is plain data, so that it can be sent to
 * the worker.
 */
import { localUrl } from "../net/address.ts";
import type { Exposure } from "./exposure.ts";
import { credentialsOf } from "./mcp_servers.ts";
import type { FileConfig } from "./schema.ts";

type FileServer = FileConfig["servers"][string];

export type NodeRedConfig = NonNullable<FileConfig["nodeRed"]>;
export type HttpToolConfig = FileServer["httpTools"][string];
export type Limits = FileConfig["limits"];
export type AuthConfig = FileServer["auth"];
export type AccessConfig = FileServer["access"];

export interface ServerConfig extends Omit<FileServer, "path" | "name" | "publicUrl"> {
  key: string;
  name: string;
  /** What follows `/mcp/`. */
  path: string;
  /** An origin, with no final slash. */
  publicUrl: string;
  /** The MCP endpoint, which is also the server's identifier as an OAuth resource. */
  url: string;
}

export interface Config extends Omit<FileConfig, "publicUrl" | "internal" | "servers"> {
  publicUrl: string;
  internal: FileConfig["internal"] & { url: string };
  /** The text of `caFile`. */
  caCertificates?: string;
  /** Present if every user can read secrets in the file. */
  exposure?: Exposure;
  servers: ServerConfig[];
}

export function withDefaults(file: FileConfig): Config {
  const publicUrl = file.publicUrl ?? localUrl(file.listen);
  return {
    ...file,
    publicUrl,
    internal: { ...file.internal, url: file.internal.url ?? localUrl(file.internal.listen) },
    servers: Object.entries(file.servers).map(([key, server]): ServerConfig => {
      const path = server.path ?? key;
      const origin = server.publicUrl ?? publicUrl;
      return {
        ...server,
        key,
        name: server.name ?? key,
        path,
        publicUrl: origin,
        url: `${origin}/mcp/${path}`,
      };
    }),
  };
}

/** The long secrets. A password may be a common word, which could not be told from other text. */
export function secretsOf(config: Config): string[] {
  const { nodeRed, nodeReds, mcpServers, internal, servers, signIn } = config;
  const headers = Object.values(mcpServers).flatMap(({ headers }) => Object.values(headers));
  return [
    ...[nodeRed, ...Object.values(nodeReds)].flatMap((each) => [each?.secret, each?.token]),
    ...headers.flatMap((header) => header.split(" ")).filter((word) => word.length >= 16),
    ...Object.values(mcpServers).flatMap(credentialsOf),
    internal.token,
    internal.adminToken,
    ...servers.map(({ auth }) => auth.debugToken),
    ...config.storeKey ?? [],
    ...[...Object.values(signIn.providers), ...Object.values(config.connections)].map((
      { clientSecret },
    ) => clientSecret)
      .filter((secret) => secret && secret.length >= 16),
  ]
    .filter((secret) => secret !== undefined);
}
