/**
 * Why a token is not accepted. The caller learns none of this; the log and `explain` get all of it.
 */
import { ProblemError } from "../model.ts";
import type { Who } from "../observe/audit.ts";

export type TokenRefusalCode =
  | "no-issuer"
  | "too-long"
  | "opaque"
  | "encrypted"
  | "malformed"
  | "unsigned"
  | "symmetric"
  | "algorithm"
  | "issuer"
  | "unknown-key"
  | "signature"
  | "expired"
  | "not-yet-valid"
  | "no-expiry"
  | "no-subject"
  | "not-access-token"
  | "sender-bound"
  | "audience"
  | "userinfo-refused"
  | "userinfo-subject"
  | "unknown"
  | "blocked"
  | "ended"
  | "store-unavailable"
  | "keys-unavailable"
  | "metadata-unavailable"
  | "userinfo-unavailable";

/** Neither its message nor its fix holds the token. */
export class TokenRefusal extends ProblemError<TokenRefusalCode> {
  /** Whose token it is. Absent unless a signature or the store vouches for that. */
  who: Who | undefined;

  of(who: Who | undefined): this {
    this.who = who;
    return this;
  }

  /**
   * A 401 makes a client throw its token away, so it is never the answer to the provider or the
   * store being away.
   */
  get status(): 401 | 503 {
    return this.code.endsWith("-unavailable") ? 503 : 401;
  }
}

const MAX_QUOTED = 200;

/** A value from a token or a provider, short enough for a log line. */
export function quoted(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text;
}

/** Told of each step of verification that a token passes. */
export type Trace = (step: string, finding: string) => void;
