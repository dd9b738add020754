// Refusals that carry their own HTTP answer.

import type { Log } from "../observe/log.ts";

/** A refusal that carries its own answer. Its body is plain JSON in OAuth's shape, not JSON-RPC. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    description: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(description);
  }
}

export function notFound(): HttpError {
  return new HttpError(404, "not_found", "There is nothing at this address.");
}

export function methodNotAllowed(allow: string): HttpError {
  return new HttpError(405, "method_not_allowed", `This address takes ${allow}.`, { allow });
}

export function tooManyRequests(
  description: string,
  seconds: number,
  headers: Record<string, string> = {},
): HttpError {
  const retry = { ...headers, "retry-after": String(seconds) };
  return new HttpError(
    429,
    "too_many_requests",
    `${description} Try again in ${seconds} s.`,
    retry,
  );
}

/**
 * The one place where an error becomes a response. Anything unforeseen is logged, and is a bare
 * 500.
 */
export function errorResponse(error: unknown, log: Log): Response {
  const { status, code, message, headers } = error instanceof HttpError
    ? error
    : new HttpError(500, "server_error", log.unexpected(error));
  return Response.json({ error: code, error_description: message }, { status, headers });
}

/** The address of a request, without a final slash: `/mcp/p/` is `/mcp/p`, and never a redirect. */
export function urlOf(request: Request): URL {
  let url: URL;
  try {
    url = new URL(request.url);
  } catch {
    throw new HttpError(400, "invalid_request", "The Host header or the path is malformed.");
  }
  if (url.pathname.endsWith("/")) url.pathname = url.pathname.slice(0, -1);
  return url;
}
