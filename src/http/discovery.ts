/** The routes by which a client finds out how to sign in. None needs a token. */
import { parseJson } from "../net/json.ts";
import { methodNotAllowed, tooManyRequests } from "./http_error.ts";
import { readBody } from "./request_body.ts";
import type { RequestContext } from "./context.ts";

const MAX_REGISTRATION_BYTES = 16 * 1024;

export async function answerResourceMetadata(
  { request, resource }: RequestContext,
): Promise<Response> {
  requireGet(request);
  return document(await resource.metadata());
}

export async function answerAuthorizationServerMetadata(
  { request, resource }: RequestContext,
): Promise<Response> {
  requireGet(request);
  return document(await resource.authorizationServerMetadata());
}

export async function answerRegistration(context: RequestContext): Promise<Response> {
  const { request, server, resource, config: { limits }, services: { audit, rates } } = context;
  if (request.method !== "POST") throw methodNotAllowed("POST");
  const address = context.address();
  const wait = limits.requestsPerMinute &&
    rates.registrations.take(address, limits.registrationsPerMinute);
  if (wait > 0) {
    const reason = `More than ${limits.registrationsPerMinute} registrations in a minute ` +
      "(limits.registrationsPerMinute).";
    audit.onRefusal({
      server: server.key,
      stage: "limit",
      code: "registrations",
      reason,
      address,
      flood: true,
    });
    throw tooManyRequests(reason, wait);
  }
  const text = await readBody(request, {
    maxBytes: MAX_REGISTRATION_BYTES,
    seconds: limits.uploadSeconds,
  });
  const { status, body } = await resource.register(parseJson(text));
  return document(body, status);
}

function requireGet({ method }: Request): void {
  if (method !== "GET" && method !== "HEAD") throw methodNotAllowed("GET, HEAD");
}

/** Never cached: scopes change with a deploy, and endpoints when discovery succeeds. */
function document(body: unknown, status = 200): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store" } });
}
