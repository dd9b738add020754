// Makes, hashes and compares secrets.

import { createHash } from "node:crypto";

/**
 * Compares in a time that depends only on the length of what was given, not on where the two
 * differ.
 */
export function matchesSecret(given: string, secret: string): boolean {
  let difference = given.length ^ secret.length;
  for (let index = 0; index < given.length; index++) {
    difference |= given.charCodeAt(index) ^ secret.charCodeAt(index % secret.length);
  }
  return difference === 0;
}

/** 256 random bits, as hexadecimal text. */
export function randomSecret(): string {
  return Array.from(
    crypto.getRandomValues(new Uint8Array(32)),
    (byte) => byte.toString(16).padStart(2, "0"),
  ).join("");
}

/** Each secret is random and long, so a fast hash without a salt is enough. */
export function hashOf(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}
