// The authorization server's metadata (RFC 8414).

import type { SignInContext } from "../context.ts";

export const GRANT_TYPES: readonly string[] = ["authorization_code", "refresh_token"];

export function answerMetadata({ http, config: { publicUrl } }: SignInContext): Response {
  return http.json({
    issuer: publicUrl,
    authorization_endpoint: `${publicUrl}/oauth/authorize`,
    token_endpoint: `${publicUrl}/oauth/token`,
    registration_endpoint: `${publicUrl}/oauth/register`,
    revocation_endpoint: `${publicUrl}/oauth/revoke`,
    // Every grant gets a refresh token, but some clients expect one only if they see this.
    scopes_supported: ["offline_access"],
    response_types_supported: ["code"],
    response_modes_supported: ["query"],
    grant_types_supported: GRANT_TYPES,
    code_challenge_methods_supported: ["S256"],
    token_endpoint_auth_methods_supported: ["none"],
    revocation_endpoint_auth_methods_supported: ["none"],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  });
}
