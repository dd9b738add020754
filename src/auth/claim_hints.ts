// Explains why a token gives no groups, where the cause is a wrong `access.claim`.

import type { ServerConfig } from "../config/config.ts";
import { readClaim } from "../access/claims.ts";
import { isJsonObject, type JsonObject } from "../model.ts";
import { quoted } from "./refusal.ts";

export interface GroupsHint {
  cause: "overflow" | "absent" | "object";
  /** The cause and the fix. */
  message: string;
}

/** Why a good token gives its caller no groups, where that looks like a mistake in the set-up. */
export function groupsHint(
  claims: Readonly<JsonObject>,
  { auth, access }: Pick<ServerConfig, "auth" | "access">,
): GroupsHint | undefined {
  const value = readClaim(claims, access.claim);
  const consequence = "so its caller is refused whatever needs a group";
  if (isJsonObject(value) && !access.claimKeys) {
    const fix =
      "Point access.claim at a list inside it, or set access.claimKeys if its keys are the groups.";
    return {
      cause: "object",
      message: `A token's claim "${access.claim}" is an object, ${consequence}. ${fix}`,
    };
  }
  if (value !== undefined) return undefined;
  if (claims["hasgroups"] || readClaim(claims, `_claim_names.${access.claim}`)) {
    const fix = "In Entra, emit only the groups assigned to the application, or use app roles.";
    return {
      cause: "overflow",
      message: `A token has the group overflow marker and no groups, ${consequence}. ${fix}`,
    };
  }
  const elsewhere = auth.userinfo
    ? ""
    : " If the provider gives groups only in userinfo, set auth.userinfo: true.";
  const fix =
    `Add the provider's scope for groups to auth.advertisedScopes, or set access.claim to one of ${
      quoted(Object.keys(claims))
    }.`;
  return {
    cause: "absent",
    message: `A token has no claim "${access.claim}", ${consequence}.${elsewhere} ${fix}`,
  };
}
