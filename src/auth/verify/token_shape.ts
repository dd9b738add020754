/**
 * What can be said of a token before any key is needed. Nothing here is trusted; it only ever
 * refuses.
 */
import {
  decodeJwt,
  decodeProtectedHeader,
  type JWTPayload,
  type ProtectedHeaderParameters,
} from "jose";
import { nestsTooDeep } from "../../net/json.ts";
import { quoted, TokenRefusal } from "../refusal.ts";

export const MAX_TOKEN_LENGTH = 32 * 1024;

/** Asymmetric ones only: whoever can check a shared-secret signature can also make one. */
export const ALGORITHMS: string[] = [
  ...["RS", "PS", "ES"].flatMap((family) => [256, 384, 512].map((bits) => family + bits)),
  "EdDSA",
  "Ed25519",
];

const SIGN_WITH_A_KEY = "At the provider, give the client a signing key, such as RS256.";

export interface UnverifiedToken {
  header: ProtectedHeaderParameters;
  claims: JWTPayload;
}

export function readUnverified(token: string): UnverifiedToken {
  if (token.length > MAX_TOKEN_LENGTH) {
    const fix = "Have the provider put fewer claims in it, and turn on auth.userinfo for the rest.";
    throw new TokenRefusal(
      "too-long",
      `The token is longer than ${MAX_TOKEN_LENGTH} characters.`,
      fix,
    );
  }
  const parts = token.split(".").length;
  if (parts === 5) {
    const fix = "At the provider, turn token encryption off; with Auth0, " +
      "give the token an API as its audience.";
    throw new TokenRefusal("encrypted", "The token is encrypted, so it cannot be read.", fix);
  }
  if (parts !== 3) {
    const fix =
      "Have the provider issue JWT access tokens. If this was meant as the debug token, " +
      "copy it again.";
    throw new TokenRefusal("opaque", "The token is opaque, not a JWT.", fix);
  }
  const unverified = decode(token);
  checkAlgorithm(unverified.header.alg);
  return unverified;
}

function decode(token: string): UnverifiedToken {
  try {
    const unverified = { header: decodeProtectedHeader(token), claims: decodeJwt(token) };
    // Decoding skips spaces, so without the first check one token would have endless spellings to
    // cache.
    if (/^[\w.-]+$/.test(token) && !nestsTooDeep(unverified)) return unverified;
  } catch {
    // Refused below.
  }
  const fix =
    "Check that the client sends it whole, and that the provider issues JWT access tokens.";
  throw new TokenRefusal("malformed", "The token has three parts, but is no well-formed JWT.", fix);
}

function checkAlgorithm(algorithm: unknown): void {
  const name = typeof algorithm === "string" ? algorithm : "";
  if (ALGORITHMS.includes(name)) return;
  if (/^none$/i.test(name)) {
    throw new TokenRefusal("unsigned", "The token is not signed (alg none).", SIGN_WITH_A_KEY);
  }
  if (/^HS\d{3}$/.test(name)) {
    throw new TokenRefusal(
      "symmetric",
      `The token is signed with a shared secret (${name}).`,
      SIGN_WITH_A_KEY,
    );
  }
  const fix = `Have the provider sign with one of ${ALGORITHMS.join(", ")}.`;
  throw new TokenRefusal(
    "algorithm",
    `The token's algorithm, ${quoted(algorithm)}, is not supported.`,
    fix,
  );
}
