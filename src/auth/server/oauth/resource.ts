// Reads the `resource` parameter, which binds a grant to one server (RFC 8707).

import type { ServerConfig } from "../../../config/config.ts";
import type { Parameters } from "../requests.ts";
import { SignInError } from "../sign_in_error.ts";

/** The server that the request names, or undefined if it names none. */
export function namedServer(
  parameters: Parameters,
  servers: readonly ServerConfig[],
): ServerConfig | undefined {
  // MCP asks servers to accept capitals in the scheme and the host.
  const spellings = parameters.getAll("resource").map((uri) => URL.parse(uri)?.href);
  const named = new Set(spellings.map((href) => href?.replace(/\/$/, "")));
  if (named.size === 0) return undefined;
  const server = named.size === 1 && servers.find(({ url }) => named.has(url));
  if (server) return server;
  throw invalidTarget("resource is not the address of one server that signs in here.");
}

export function invalidTarget(message: string): SignInError {
  const fix = "Send the resource that the server's protected resource metadata names.";
  return new SignInError("invalid_target", message, fix);
}
