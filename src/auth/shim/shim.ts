/** The registration shim: for a client without CIMD at a provider without registration. */
import type { ServerConfig } from "../../config/config.ts";
import { isJsonObject, type JsonObject, type Problem } from "../../model.ts";
import type { ProviderMetadata } from "../verify/provider_metadata.ts";

export const SHIM_ISS_WARNING: Problem = {
  code: "shim-iss",
  message:
    "auth.dcrShim names the gateway as the issuer, while the provider sends its own as iss. " +
    "Clients that enforce RFC 9207 will refuse to sign in.",
  fix: "Turn the shim off, and give those clients the client id, " +
    "or use the provider's own registration or CIMD.",
};

const GRANT_TYPES = ["authorization_code", "refresh_token"];

export interface Registration {
  status: 201 | 400;
  body: JsonObject;
}

/**
 * RFC 8414 metadata that names the gateway as the authorization server, with the provider's
 * endpoints.
 */
export function shimMetadata(
  server: ServerConfig,
  provider: ProviderMetadata,
  scopes: string[],
): JsonObject {
  return {
    issuer: server.url,
    authorization_endpoint: provider.authorizationEndpoint,
    token_endpoint: provider.tokenEndpoint,
    userinfo_endpoint: provider.userinfoEndpoint,
    revocation_endpoint: provider.revocationEndpoint,
    jwks_uri: provider.jwksUri,
    registration_endpoint: `${server.url}/oauth/register`,
    // RFC 8414, 3.2: an empty list must be left out.
    ...scopes.length > 0 && { scopes_supported: scopes },
    response_types_supported: ["code"],
    grant_types_supported: GRANT_TYPES,
    // Clients must give up where this is missing, and some providers that do PKCE leave it out.
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: ["none"],
    revocation_endpoint_auth_methods_supported: provider.revocationEndpoint && ["none"],
    client_id_metadata_document_supported: provider.supportsCimd,
  };
}

/**
 * Every caller gets the one public client (RFC 7591, 3.2.1). Nothing is stored: the provider checks
 * redirects.
 */
export function register(clientId: string, request: unknown): Registration {
  if (!isJsonObject(request)) {
    return refusal("invalid_client_metadata", "The body must be a JSON object.");
  }
  const { redirect_uris, client_name } = request;
  const isUri = (uri: unknown): boolean => typeof uri === "string" && URL.canParse(uri);
  if (!Array.isArray(redirect_uris) || redirect_uris.length === 0 || !redirect_uris.every(isUri)) {
    return refusal("invalid_redirect_uri", "redirect_uris must be a list of absolute URIs.");
  }
  const body = {
    client_id: clientId,
    ...typeof client_name === "string" && { client_name },
    redirect_uris,
    token_endpoint_auth_method: "none",
    grant_types: GRANT_TYPES,
    response_types: ["code"],
  };
  return { status: 201, body };
}

function refusal(error: string, description: string): Registration {
  return { status: 400, body: { error, error_description: description } };
}
