// Makes the secrets that people and clients hold. The store keeps only their hashes.

import { hashOf, randomSecret } from "../../net/secret.ts";

const BEARER = /^fg_(at|key)_[\da-f]{64}$/;
const REFRESH_TOKEN = /^(fg_rt_([\da-f]{64})[\da-f]{64})([\da-f]{8})$/;

/** The prefix tells a reader, and a secret scanner, what has been found. */
export function newBearer(kind: "access token" | "key"): string {
  return `fg_${kind === "key" ? "key" : "at"}_${randomSecret()}`;
}

/** Undefined for a token that flowgate did not issue, such as a provider's. */
export function kindOfBearer(token: string): "access token" | "key" | undefined {
  const kind = BEARER.exec(token)?.[1];
  return kind === undefined ? undefined : kind === "key" ? "key" : "access token";
}

/** 160 bits (RFC 6749, 10.10), with no symbol at which a messenger would end the link. */
export function newCode(): string {
  return randomSecret().slice(0, 40);
}

/**
 * All refresh tokens of a grant share the secret `family`, so one that comes back is recognised
 * long after its row has gone (RFC 9700, 4.14.2). The checksum keeps a damaged copy from passing
 * for one.
 */
export function newRefreshToken(family: string): string {
  const body = `fg_rt_${family}${randomSecret()}`;
  return body + hashOf(body).slice(0, 8);
}

export function familyOf(refreshToken: string): string | undefined {
  const [, body, family, checksum] = REFRESH_TOKEN.exec(refreshToken) ?? [];
  return body && hashOf(body).slice(0, 8) === checksum ? family : undefined;
}
