/** Whether a token is meant for this server. The check is never skipped. */
import type { ServerConfig } from "../../config/config.ts";
import type { JsonObject } from "../../model.ts";
import { CHECK_PROVIDER } from "./provider.ts";
import type { ProviderMetadata } from "./provider_metadata.ts";
import { quoted, TokenRefusal } from "../refusal.ts";

export interface AudienceContext {
  server: Pick<ServerConfig, "url" | "auth">;
  /** The addresses of all servers on this gateway. */
  serverUrls: readonly string[];
  metadata: Pick<ProviderMetadata, "discovered" | "supportsCimd">;
}

export interface AcceptedAudience {
  audience: string;
  as: "the server's URL" | "one in auth.audience" | "auth.clientId" | "a CIMD client";
}

export function checkAudience(
  claims: Readonly<JsonObject>,
  context: AudienceContext,
): AcceptedAudience {
  const { server: { url, auth }, serverUrls, metadata } = context;
  const audiences = audiencesOf(claims);
  const names = (serverUrl: string): string | undefined =>
    audiences.find((aud) => canonical(aud) === serverUrl);

  const own = names(url);
  if (own) return { audience: own, as: "the server's URL" };
  const listed = audiences.find((audience) => auth.audience.includes(audience));
  if (listed) return { audience: listed, as: "one in auth.audience" };

  // A token that was asked for by another server's URL stays there, even if the two share a client.
  const sibling = serverUrls.find(names);
  if (sibling) {
    const fix = `Sign in to ${url} itself: each server is its own resource.`;
    throw new TokenRefusal(
      "audience",
      `The token is for another server of this gateway, ${sibling}.`,
      fix,
    );
  }
  if (auth.audience.length === 0 && auth.clientId && audiences.includes(auth.clientId)) {
    return { audience: auth.clientId, as: "auth.clientId" };
  }
  // PocketID and Auth0 add themselves to the audience of every client's tokens, so `any` must not
  // take the provider.
  const isProvider = (audience: string): boolean =>
    new URL(audience).origin === new URL(auth.issuer!).origin;
  const cimd = audiences.filter(isCimdUrl).find((audience) => {
    return auth.cimdClients.includes(audience) ||
      (auth.cimdClients.includes("any") && !isProvider(audience));
  });
  if (cimd && metadata.supportsCimd) return { audience: cimd, as: "a CIMD client" };
  if (cimd && !metadata.discovered) {
    const message = "The token is a CIMD client's, " +
      "and without the provider's metadata it is not known to offer CIMD.";
    throw new TokenRefusal("metadata-unavailable", message, CHECK_PROVIDER);
  }

  const accepted = [
    url,
    ...auth.audience.length > 0 ? auth.audience : auth.clientId ? [auth.clientId] : [],
  ];
  const message = `The token's audience is ${quoted(claims["aud"])}, ` +
    `and this server takes ${quoted(accepted)}.`;
  const fix = cimd
    ? "It is in auth.cimdClients, but the provider does not advertise CIMD. Turn that on, " +
      "or list it in auth.audience."
    : fixFor(audiences, clientOf(claims), url);
  throw new TokenRefusal("audience", message, fix);
}

/** Cognito's access tokens have no `aud`, and name their client instead. */
function audiencesOf({ aud, token_use, client_id }: Readonly<JsonObject>): string[] {
  const named = aud === undefined && token_use === "access" ? client_id : aud;
  return [named].flat().filter((audience) => typeof audience === "string");
}

function fixFor(audiences: readonly string[], client: string | undefined, url: string): string {
  if (audiences.every((audience) => audience === "account")) {
    return `Have the provider put ${url} in the audience; in Keycloak, with an audience mapper.`;
  }
  if (
    audiences.some((audience) =>
      isCimdUrl(audience) && (client === undefined || audience === client)
    )
  ) {
    return "If that is the metadata document of a client that you trust, " +
      "add it to auth.cimdClients.";
  }
  return `Have the provider put ${url} in the audience, or add the token's own to auth.audience.`;
}

/** The OAuth client that holds the token, under the names that providers give it. */
export function clientOf({ client_id, azp, cid, appid }: Readonly<JsonObject>): string | undefined {
  return [client_id, azp, cid, appid].find((client) => typeof client === "string");
}

export function isCimdUrl(text: string): boolean {
  return text.startsWith("https://") && URL.canParse(text);
}

/** MCP asks servers to accept a scheme and a host in upper case. */
function canonical(url: string): string {
  return url.replace(/^[^/]*\/\/[^/]*/, (origin) => origin.toLowerCase()).replace(/\/$/, "");
}
