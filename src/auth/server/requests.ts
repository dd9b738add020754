// Reads the parameters of a request, and holds its sender to the rate limits.

import type { SignInContext } from "./context.ts";
import { SignInError, tooMany } from "./sign_in_error.ts";

/** A query or a form. */
export class Parameters {
  constructor(private readonly values: URLSearchParams) {}

  /** An empty one counts as absent, and none may be repeated (RFC 6749, 3.1). */
  get(name: string): string | undefined {
    const [value, another] = this.values.getAll(name);
    if (another !== undefined) throw invalid(`${name} is given more than once.`, "Send it once.");
    // PostgreSQL cannot take this character as text.
    if (value?.includes("\0")) throw invalid(`${name} holds a null character.`, "Leave it out.");
    return value || undefined;
  }

  require(name: string): string {
    const value = this.get(name);
    if (value === undefined) throw invalid(`${name} is missing.`, "The request must have it.");
    return value;
  }

  /** For `resource`, which RFC 8707 lets a client repeat. */
  getAll(name: string): string[] {
    return this.values.getAll(name).filter((value) => value !== "");
  }
}

export async function readForm({ http, readBody }: SignInContext): Promise<Parameters> {
  if (!/^application\/x-www-form-urlencoded\s*(;|$)/i.test(http.req.header("content-type") ?? "")) {
    throw invalid("The body is not a form.", "Send it as application/x-www-form-urlencoded.");
  }
  return new Parameters(new URLSearchParams(await readBody()));
}

/** For anonymous requests that cost a write or a fetch. */
export function chargeAddress(
  { config: { limits }, rates, address }: SignInContext,
  what: "registrations" | "new clients" | "passkey prompts" | "sign-ins at providers",
): void {
  const isSignIn = what === "passkey prompts" || what === "sign-ins at providers";
  const setting = isSignIn ? "failedSignInsPerMinute" : "registrationsPerMinute";
  const wait = limits.requestsPerMinute &&
    rates.addresses.take(`${what} ${address}`, limits[setting]);
  if (wait > 0) throw tooMany(`Too many ${what} from your address (limits.${setting}).`, wait);
}

/** For requests that cost a write, once it is known whose they are. */
export function chargePerson({ config: { limits }, rates }: SignInContext, sub: string): void {
  const wait = limits.requestsPerMinute && rates.people.take(sub, limits.requestsPerMinute);
  if (wait > 0) throw tooMany("Too many requests (limits.requestsPerMinute).", wait);
}

function invalid(message: string, fix: string): SignInError {
  return new SignInError("invalid_request", message, fix);
}
