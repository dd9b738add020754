/** A token's signature and its times. */
import { errors, jwtVerify, type JWTVerifyOptions, type JWTVerifyResult } from "jose";
import { messageOf } from "../../model.ts";
import { CHECK_PROVIDER, type KeySet, type Provider } from "./provider.ts";
import { quoted, TokenRefusal } from "../refusal.ts";
import { ALGORITHMS } from "./token_shape.ts";

/** How far the provider's clock may be ahead of ours. Expiry has no such slack. */
export const CLOCK_SLACK_SECONDS = 60;

export interface SignedToken extends JWTVerifyResult {
  /** The keys that it was verified against. */
  keys: KeySet;
  /** Milliseconds since the epoch. */
  expiresAt: number;
}

export async function verifySignature(
  token: string,
  provider: Provider,
  now: () => number,
): Promise<SignedToken> {
  const keys = await provider.keys.get();
  if (!keys) throw keysUnavailable(provider);
  try {
    return await verifyAgainst(keys, token, now());
  } catch (error) {
    const mayHaveRotated = error instanceof TokenRefusal &&
      ["unknown-key", "signature"].includes(error.code);
    if (!mayHaveRotated) throw error;
    await provider.lookForNewKeys();
    const newer = provider.keys.peek()!;
    if (newer !== keys) return await verifyAgainst(newer, token, now());
    throw error.code === "unknown-key" && provider.keys.problem ? keysUnavailable(provider) : error;
  }
}

function keysUnavailable({ keys }: Provider): TokenRefusal {
  return new TokenRefusal(
    "keys-unavailable",
    `The provider's keys cannot be fetched: ${keys.problem}.`,
    CHECK_PROVIDER,
  );
}

async function verifyAgainst(keys: KeySet, token: string, now: number): Promise<SignedToken> {
  const verified = await verifyWithAnyKey(keys, token, {
    algorithms: ALGORITHMS,
    requiredClaims: ["exp"],
    currentDate: new Date(now),
    clockTolerance: CLOCK_SLACK_SECONDS,
  }).catch((error: unknown) => Promise.reject(refusalFor(error)));
  const expiresAt = verified.payload.exp! * 1000;
  if (expiresAt <= now) throw expired();
  return { ...verified, keys, expiresAt };
}

/** A token without a `kid` may fit several keys. */
async function verifyWithAnyKey(
  keys: KeySet,
  token: string,
  options: JWTVerifyOptions,
): Promise<JWTVerifyResult> {
  try {
    return await jwtVerify(token, keys.find, options);
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      try {
        return await jwtVerify(token, key, options);
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

export function expired(): TokenRefusal {
  const fix =
    "The client should refresh it. If it cannot, add offline_access to auth.advertisedScopes.";
  return new TokenRefusal("expired", "The token has expired.", fix);
}

function refusalFor(error: unknown): TokenRefusal {
  if (error instanceof errors.JWTExpired) return expired();
  if (error instanceof errors.JWKSNoMatchingKey) {
    const fix =
      "Sign in again. If that does not help, the token is from another provider than auth.issuer.";
    return new TokenRefusal(
      "unknown-key",
      "The token is signed with a key that the provider does not publish.",
      fix,
    );
  }
  if (error instanceof errors.JWSSignatureVerificationFailed) {
    const fix = "Sign in again. With Entra, ask for your own API's scope: " +
      "tokens for Graph cannot be verified.";
    return new TokenRefusal("signature", "The token's signature is wrong.", fix);
  }
  if (error instanceof errors.JWTClaimValidationFailed && error.claim === "exp") {
    return new TokenRefusal(
      "no-expiry",
      "The token has no time of expiry.",
      "Give tokens a lifetime at the provider.",
    );
  }
  if (error instanceof errors.JWTClaimValidationFailed && error.reason === "check_failed") {
    const fix = "Set the clocks of this machine and the provider right.";
    return new TokenRefusal("not-yet-valid", "The token is not valid yet.", fix);
  }
  const fix = "Sign in again. If that does not help, check the provider's signing key.";
  return new TokenRefusal(
    "malformed",
    `The token cannot be verified: ${quoted(messageOf(error))}.`,
    fix,
  );
}
