// Decides which web pages may call the public listener.

import type { Config, ServerConfig } from "../config/config.ts";
import { isLoopback } from "../net/address.ts";

const CLIENT_ORIGINS = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];
const ALLOWED_HEADERS = /^(accept|authorization|content-type|last-event-id|mcp-[\w-]+)$/;

/** The check on `Origin` that keeps a web page from reaching the gateway through DNS rebinding. */
export function isAllowedOrigin(origin: string, config: Config, server: ServerConfig): boolean {
  if (
    origin === server.publicUrl || CLIENT_ORIGINS.includes(origin) ||
    config.origins.includes(origin)
  ) return true;
  return /^https?:\/\//.test(origin) && URL.canParse(origin) &&
    isLoopback(new URL(origin).hostname);
}

export function preflight(request: Request, allow: string): Response {
  const asked = request.headers.get("access-control-request-headers")?.toLowerCase().split(",") ??
    [];
  const granted = asked.map((name) => name.trim()).filter((name) => ALLOWED_HEADERS.test(name));
  return new Response(null, {
    status: 204,
    headers: {
      allow,
      "access-control-allow-methods": allow,
      "access-control-allow-headers": granted.join(", "),
      "access-control-max-age": "7200",
    },
  });
}

/** Lets a page at an allowed origin read the response, and find the sign-in challenge in it. */
export function shareWith(origin: string, response: Response): void {
  response.headers.set("access-control-allow-origin", origin);
  response.headers.set(
    "access-control-expose-headers",
    "WWW-Authenticate, Retry-After, MCP-Protocol-Version",
  );
  response.headers.set("vary", "Origin, Access-Control-Request-Headers");
}
