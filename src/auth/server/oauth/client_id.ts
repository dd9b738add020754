// Reads which client a request to the token or revocation endpoint says it is from.

import { Buffer } from "node:buffer";
import { unescape } from "node:querystring";
import type { SignInContext } from "../context.ts";
import type { Parameters } from "../requests.ts";

/** All clients are public, but some libraries put the id in a Basic header (RFC 6749, 2.3.1). */
export function clientIdOf({ http }: SignInContext, form: Parameters): string | undefined {
  const basic = /^basic +(\S+)$/i.exec(http.req.header("authorization") ?? "")?.[1];
  const user = basic && Buffer.from(basic, "base64").toString().replace(/:[^:]*$/, "");
  return form.get("client_id") ?? (user ? unescape(user) : undefined);
}
