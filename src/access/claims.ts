/** Reads a caller's groups and scopes from the claims of their token. */
import type { AccessConfig } from "../config/config.ts";
import { isJsonObject, type JsonObject } from "../model.ts";

/**
 * A key that exists literally wins, as namespaced claims are URLs with dots in them. Otherwise dots
 * descend.
 */
export function readClaim(claims: Readonly<JsonObject>, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  let value: unknown = claims;
  for (const step of name.split(".")) {
    if (!isJsonObject(value) || !Object.hasOwn(value, step)) return undefined;
    value = value[step];
  }
  return value;
}

/**
 * Only a string or the strings of an array count. An object grants nothing, unless `claimKeys` opts
 * in to its keys.
 */
export function readGroups(
  claims: Readonly<JsonObject>,
  access: Pick<AccessConfig, "claim" | "claimKeys">,
): string[] {
  const value = readClaim(claims, access.claim);
  if (isJsonObject(value)) return access.claimKeys ? Object.keys(value) : [];
  return strings(Array.isArray(value) ? value : [value]);
}

/** From `scope`, else `scp`: a space-separated string or an array. */
export function readScopes(claims: Readonly<JsonObject>): string[] {
  const value = claims["scope"] ?? claims["scp"];
  if (typeof value === "string") return strings(value.split(" "));
  return Array.isArray(value) ? strings(value) : [];
}

function strings(values: unknown[]): string[] {
  return values.filter((value): value is string => typeof value === "string" && value !== "");
}
