/** Who may see the console and the metrics. */
import { Buffer } from "node:buffer";
import type { Config } from "../config/config.ts";
import { isLoopback } from "../net/address.ts";
import { matchesSecret } from "../net/secret.ts";
import { HttpError } from "./http_error.ts";

type Internal = Config["internal"];

/** A proxy on this machine connects from loopback for someone who may be anywhere. */
const PROXY_HEADERS = ["forwarded", "x-forwarded-for", "x-real-ip"];

/**
 * A page elsewhere can point its own name at this machine (DNS rebinding), but it cannot change
 * `Host`.
 */
export function requireOwnHost({ hostname }: URL, internal: Internal): void {
  if (isLoopback(hostname) || hostname === new URL(internal.url).hostname) return;
  throw new HttpError(
    403,
    "forbidden_host",
    "Open this at localhost, or at the host name of internal.url.",
  );
}

export function requireLoopbackOrToken(request: Request, peer: string, internal: Internal): void {
  const isLocal = isLoopback(peer) && !PROXY_HEADERS.some((name) => request.headers.has(name));
  if (isLocal || holdsToken(request, internal)) return;
  if (internal.token === undefined) {
    throw new HttpError(
      403,
      "forbidden",
      "Only this machine may see this. To let others in, set internal.token.",
    );
  }
  throw new HttpError(
    401,
    "unauthorized",
    "Send internal.token as a Bearer token, or as the password of any user.",
    {
      "www-authenticate": 'Basic realm="flowgate"',
    },
  );
}

export function holdsToken(request: Request, { token }: Internal): boolean {
  const [, scheme, credentials] =
    /^(bearer|basic) +(\S+)$/i.exec(request.headers.get("authorization") ?? "") ?? [];
  if (token === undefined || !scheme || !credentials) return false;
  if (scheme.toLowerCase() === "bearer") return matchesSecret(credentials, token);
  const login = Buffer.from(credentials, "base64").toString();
  return matchesSecret(login.slice(login.indexOf(":") + 1), token);
}
