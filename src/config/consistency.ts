/** Problems that lie between keys, each of which is fine by itself. */
import { isLoopback } from "../net/address.ts";
import type { Config, ServerConfig } from "./config.ts";
import type { ConfigProblem, KeyPath } from "./problem.ts";
import { checkMcpServers } from "./mcp_servers.ts";
import { checkSignIn } from "./sign_in.ts";
import { checkNodeReds, nodeRedsOf } from "./node_reds.ts";
import { checkConnections, hasStoreKey } from "./connections.ts";

/** What a command needs of the configuration beyond `servers`. */
export interface Needs {
  /** A way to sign in to every server. */
  auth?: boolean;
  nodeRed?: boolean;
}

export interface Inconsistency extends ConfigProblem {
  /**
   * Other keys that the finding rests on. If one of them is invalid itself, the finding means
   * nothing.
   */
  restsOn?: KeyPath[];
}

export function* findInconsistencies(config: Config, needs: Needs): Generator<Inconsistency> {
  if (config.listen.port === config.internal.listen.port) {
    yield {
      path: ["internal", "listen"],
      restsOn: [["listen"]],
      message: "has the same port as listen. Give it its own, which no proxy exposes.",
    };
  }
  const { token, adminToken } = config.internal;
  if (adminToken !== undefined && adminToken === token) {
    yield {
      path: ["internal", "adminToken"],
      message: "is the same as internal.token, which must stay read-only. Give it its own value.",
    };
  }
  yield* checkNodeReds(config);
  yield* checkMcpServers(config);
  const nodeReds = nodeRedsOf(config);
  if (needs.nodeRed && nodeReds.length === 0) {
    yield {
      path: ["nodeRed"],
      message: "is required by this command. Add it, with url and secret.",
    };
  }
  yield* checkSignIn(config);
  yield* checkConnections(config);
  yield* checkSharedSecret(config);
  for (const server of config.servers) {
    yield* checkAuth(server, needs);
    yield* checkPath(server, config.servers);
    if (server.builtins.get_flow && !nodeReds.some(({ servers }) => servers.includes(server.key))) {
      yield {
        path: ["servers", server.key, "builtins", "get_flow"],
        restsOn: [["nodeRed"], ["nodeReds"]],
        message: "reads Node-RED. Add the nodeRed block, or remove this tool.",
      };
    }
  }
}

/** Replicas need one, to take each other's confirmations and to show each other's jobs. */
function* checkSharedSecret(config: Config): Generator<Inconsistency> {
  if (!config.store || hasStoreKey(config) || Object.keys(config.mcpServers).length === 0) return;
  if (nodeRedsOf(config).some(({ secret }) => secret)) return;
  yield {
    path: ["storeKey"],
    restsOn: [["nodeRed"], ["nodeReds"]],
    message: "is required with mcpServers on PostgreSQL, as no Node-RED has a secret with which " +
      "to encrypt the arguments of jobs and sign confirmations. " +
      "Give every replica the same one, such as the output of `openssl rand -hex 32`.",
  };
}

function* checkAuth(server: ServerConfig, needs: Needs): Generator<Inconsistency> {
  const { auth } = server;
  const at = (...keys: string[]): KeyPath => ["servers", server.key, "auth", ...keys];
  if (needs.auth && !auth.signIn && !auth.issuer && !auth.debugToken) {
    yield {
      path: at(),
      message: "needs signIn, an issuer or a debugToken: there is no open mode over HTTP. " +
        "Add one; for a file that only stdio uses, run check --stdio.",
    };
  }
  if (
    auth.debugToken && auth.debugToken.length < 32 &&
    !isLoopback(new URL(server.publicUrl).hostname)
  ) {
    yield {
      path: at("debugToken"),
      message: "must be 32 characters or more, because publicUrl is not loopback. " +
        "`flowgate init` prints a fresh one.",
    };
  }
  if (auth.dcrShim && !auth.clientId) {
    yield {
      path: at("clientId"),
      message: "is required with dcrShim, which hands it to clients. Add it.",
    };
  }
  if (!auth.issuer && (auth.dcrShim || auth.userinfo || auth.fetchUrl || auth.clientId)) {
    yield {
      path: at("issuer"),
      message: "is required with clientId, fetchUrl, userinfo or dcrShim. Add it.",
    };
  }
  if (auth.cimdClients.includes("any") && auth.cimdClients.length > 1) {
    yield {
      path: at("cimdClients"),
      message: "has both any and addresses. Keep the addresses, or any alone.",
    };
  }
}

function* checkPath(
  server: ServerConfig,
  servers: readonly ServerConfig[],
): Generator<Inconsistency> {
  const hostOf = ({ publicUrl }: ServerConfig): string => new URL(publicUrl).hostname;
  const rival = servers.slice(0, servers.indexOf(server)).find((other) => {
    const toldApartByHost = other.filterHost && server.filterHost &&
      hostOf(other) !== hostOf(server);
    return other.path === server.path && !toldApartByHost;
  });
  if (rival) {
    yield {
      path: ["servers", server.key, "path"],
      message: `is also the path of ${rival.key}. Change it, ` +
        "or give both their own publicUrl and filterHost: true.",
    };
  }
}
