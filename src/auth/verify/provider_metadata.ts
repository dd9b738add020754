/** What an identity provider says of itself. */
import type { JsonObject } from "../../model.ts";
import { type ProviderClient, ProviderError } from "./provider_client.ts";
import { quoted } from "../refusal.ts";

export interface ProviderMetadata {
  /** False while PocketID's paths stand in. */
  readonly discovered: boolean;
  /** In the provider's own spelling. */
  readonly issuer: string;
  readonly jwksUri: string;
  readonly authorizationEndpoint: string | undefined;
  readonly tokenEndpoint: string | undefined;
  readonly userinfoEndpoint: string | undefined;
  readonly revocationEndpoint: string | undefined;
  readonly registrationEndpoint: string | undefined;
  /** Absent where the provider does not say. */
  readonly pkceMethods: readonly unknown[] | undefined;
  readonly supportsCimd: boolean;
  /** Whether it adds `iss` to authorization responses (RFC 9207). */
  readonly sendsIss: boolean;
  /**
   * The provider's clock when it answered, in milliseconds since the epoch, if it sent a `Date`.
   */
  readonly date: number | undefined;
  /** All that it published. */
  readonly document: Readonly<JsonObject>;
}

export function standInMetadata(issuer: string): ProviderMetadata {
  return {
    discovered: false,
    issuer,
    jwksUri: `${issuer}/.well-known/jwks.json`,
    authorizationEndpoint: `${issuer}/authorize`,
    tokenEndpoint: `${issuer}/api/oidc/token`,
    userinfoEndpoint: `${issuer}/api/oidc/userinfo`,
    revocationEndpoint: undefined,
    registrationEndpoint: undefined,
    pkceMethods: undefined,
    supportsCimd: false,
    sendsIss: false,
    date: undefined,
    document: {},
  };
}

/** OpenID discovery, or RFC 8414's where the provider has none. Throws `ProviderError`. */
export async function discover(issuer: string, client: ProviderClient): Promise<ProviderMetadata> {
  const { origin } = new URL(issuer);
  const { body, headers } = await client.getJson(`${issuer}/.well-known/openid-configuration`)
    .catch((error) => {
      if (!(error instanceof ProviderError && error.status === 404)) throw error;
      return client.getJson(
        `${origin}/.well-known/oauth-authorization-server${issuer.slice(origin.length)}`,
      )
        .catch(() => Promise.reject(error));
    });
  return readMetadata(body, issuer, client, Date.parse(headers.get("date") ?? "") || undefined);
}

function readMetadata(
  document: JsonObject,
  issuer: string,
  client: ProviderClient,
  date: number | undefined,
): ProviderMetadata {
  const endpoint = (name: string): string | undefined => {
    const url = asHttpUrl(document[name]);
    return url && client.publicUrl(url);
  };
  // RFC 8414, 3.3: a document for another issuer must not be used.
  if (asHttpUrl(document["issuer"])?.replace(/\/+$/, "") !== issuer) {
    throw new ProviderError(
      `the provider calls itself ${quoted(document["issuer"])}, ` +
        `and ${client.setting}.issuer is "${issuer}"`,
    );
  }
  const jwksUri = endpoint("jwks_uri");
  if (!jwksUri) {
    throw new ProviderError(
      "the provider's metadata has no jwks_uri, so its tokens cannot be verified",
    );
  }
  const pkceMethods = document["code_challenge_methods_supported"];
  return {
    discovered: true,
    issuer: String(document["issuer"]),
    jwksUri,
    authorizationEndpoint: endpoint("authorization_endpoint"),
    tokenEndpoint: endpoint("token_endpoint"),
    userinfoEndpoint: endpoint("userinfo_endpoint"),
    revocationEndpoint: endpoint("revocation_endpoint"),
    registrationEndpoint: endpoint("registration_endpoint"),
    pkceMethods: Array.isArray(pkceMethods) ? pkceMethods : undefined,
    supportsCimd: document["client_id_metadata_document_supported"] === true,
    sendsIss: document["authorization_response_iss_parameter_supported"] === true,
    date,
    document,
  };
}

function asHttpUrl(value: unknown): string | undefined {
  return typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value)
    ? new URL(value).href
    : undefined;
}
