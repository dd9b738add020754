// Sign-in at an OpenID provider. It sends no `resource`, and never looks into the access token.

import type * as OAuth from "oauth4webapi";
import { readClaim, readGroups } from "../../access/claims.ts";
import { isJsonObject, type JsonObject, messageOf } from "../../model.ts";
import { MINUTE_MS } from "../../net/time.ts";
import { ProviderError } from "../verify/provider_client.ts";
import { discover } from "../verify/provider_metadata.ts";
import { CLOCK_SLACK_SECONDS } from "../verify/signature.ts";
import {
  type Account,
  type Attempt,
  codeOf,
  codeRequestUrl,
  type Connector,
  type ConnectorOptions,
  describeError,
} from "./connector.ts";

const METADATA_MS = MINUTE_MS;
const NAME_CLAIMS = ["name", "preferred_username", "email"];

/** Loaded at first use, so that a gateway without such a provider does not hold it. */
const library = () => import("oauth4webapi");

export class OidcConnector implements Connector {
  #server: { loading: Promise<OAuth.AuthorizationServer>; until: number } | undefined;

  #isAccepted = false;

  constructor(private readonly options: ConnectorOptions) {}

  async authorizationUrl(attempt: Attempt): Promise<string> {
    const { provider, redirectUri } = this.options;
    const server = await this.#metadata();
    // Some providers send groups only for this scope, and others refuse a scope that they lack.
    const offersGroups = this.#needsGroups && server.scopes_supported?.includes("groups");
    const scopes = provider.scopes ?? ["profile", "email", ...offersGroups ? ["groups"] : []];
    return codeRequestUrl(server.authorization_endpoint!, attempt, {
      client_id: provider.clientId,
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", ...scopes])].join(" "),
      nonce: attempt.nonce,
    });
  }

  async identify(response: URLSearchParams, attempt: Attempt): Promise<Account> {
    codeOf(response);
    const claims = await this.#claims(response, attempt).catch(explain);
    return {
      id: claims["sub"],
      name: nameIn(claims),
      groups: groupsIn(claims, this.options.provider.claim),
    };
  }

  async check(): Promise<string> {
    const { client } = this.options;
    const server = await this.#metadata();
    if (server.userinfo_endpoint) client.fetchUrl(server.userinfo_endpoint);
    const { keys } = (await client.getJson(server.jwks_uri!)).body;
    if (!Array.isArray(keys) || keys.length === 0) {
      throw new ProviderError("it publishes no signing key");
    }
    if (!this.#isAccepted) await this.#trySecret(server);
    this.#isAccepted = true;
    return "Its metadata and keys can be read, and it does not refuse the client.";
  }

  /** A provider checks the client before the code, so a made-up code tests the secret. */
  async #trySecret(server: OAuth.AuthorizationServer): Promise<void> {
    const [state, codeVerifier] = ["doctor", "0".repeat(64)];
    const response = new URLSearchParams({ code: "flowgate-doctor", state, iss: server.issuer });
    const answer = await this.#exchange(server, response, { state, codeVerifier }).catch(explain);
    const body = await answer.json().catch(() => ({}));
    if (answer.status === 401 || /^(invalid|unauthorized)_client$/.test(body?.error)) {
      throw new ProviderError(`it refuses clientId or clientSecret with ${describeError(body)}`);
    }
  }

  get #needsGroups(): boolean {
    return Object.keys(this.options.provider.admit).length > 0;
  }

  /** OpenID Connect Core, 3.1.3.7 and 5.3.2. */
  async #claims(response: URLSearchParams, attempt: Attempt): Promise<JsonObject> {
    const oauth = await library();
    // The library remembers keys for each object, and would miss one that was added just now.
    const server = { ...await this.#metadata() };
    const [client, requests] = [this.#client(oauth), this.#requests(oauth)];
    const answer = await this.#exchange(server, response, attempt);
    const tokens = await oauth.processAuthorizationCodeResponse(server, client, answer, {
      expectedNonce: attempt.nonce,
    });
    await oauth.validateApplicationLevelSignature(server, answer, requests);
    const claims = oauth.getValidatedIdTokenClaims(tokens)!;
    const hasGroups = readClaim(claims, this.options.provider.claim) !== undefined;
    const isWhole = nameIn(claims) && (hasGroups || !this.#needsGroups);
    if (isWhole || !server.userinfo_endpoint) return claims;
    const info = await oauth.userInfoRequest(server, client, tokens.access_token, requests);
    return { ...await oauth.processUserInfoResponse(server, client, claims.sub, info), ...claims };
  }

  async #exchange(
    server: OAuth.AuthorizationServer,
    response: URLSearchParams,
    { state, codeVerifier }: Omit<Attempt, "nonce">,
  ): Promise<Response> {
    const oauth = await library();
    const { provider: { clientSecret }, redirectUri } = this.options;
    const client = this.#client(oauth);
    // The body is preferred, because providers disagree on how a Basic header is encoded.
    const takesBody = server.token_endpoint_auth_methods_supported?.includes("client_secret_post");
    const withSecret = takesBody ? oauth.ClientSecretPost : oauth.ClientSecretBasic;
    return oauth.authorizationCodeGrantRequest(
      server,
      client,
      clientSecret === undefined ? oauth.None() : withSecret(clientSecret),
      oauth.validateAuthResponse(server, client, response, state),
      redirectUri,
      codeVerifier,
      this.#requests(oauth),
    );
  }

  #client(oauth: typeof OAuth): OAuth.Client {
    const client_id = this.options.provider.clientId;
    return { client_id, [oauth.clockTolerance]: CLOCK_SLACK_SECONDS };
  }

  /** Our own client sends them, with its hosts, deadline and size cap. */
  #requests(oauth: typeof OAuth): OAuth.HttpRequestOptions<string, URLSearchParams | undefined> {
    return {
      [oauth.allowInsecureRequests]: true,
      [oauth.customFetch]: async (url, request) => {
        const { status, headers, text } = await this.options.client.send(url, request);
        return new Response(text || null, { status, headers });
      },
    };
  }

  /** Those who ask at the same time share one request, and a failure is not remembered. */
  #metadata(): Promise<OAuth.AuthorizationServer> {
    if (this.#server && performance.now() < this.#server.until) return this.#server.loading;
    const loading = this.#discover();
    this.#server = { loading, until: performance.now() + METADATA_MS };
    loading.catch(() => this.#server = undefined);
    return loading;
  }

  async #discover(): Promise<OAuth.AuthorizationServer> {
    const { provider, client } = this.options;
    const metadata = await discover(provider.issuer, client);
    const { issuer, document, authorizationEndpoint, tokenEndpoint, userinfoEndpoint } = metadata;
    if (!authorizationEndpoint || !tokenEndpoint) {
      throw new ProviderError("its metadata lacks the authorization or the token endpoint");
    }
    const listOf = (name: string): string[] => [document[name] ?? []].flat().map(String);
    return {
      issuer,
      authorization_endpoint: authorizationEndpoint,
      token_endpoint: tokenEndpoint,
      ...userinfoEndpoint && { userinfo_endpoint: userinfoEndpoint },
      jwks_uri: metadata.jwksUri,
      authorization_response_iss_parameter_supported: metadata.sendsIss,
      scopes_supported: listOf("scopes_supported"),
      token_endpoint_auth_methods_supported: listOf("token_endpoint_auth_methods_supported"),
      id_token_signing_alg_values_supported: [
        "RS256",
        ...listOf("id_token_signing_alg_values_supported"),
      ],
    };
  }
}

/** Zitadel's roles are the keys of an object. `{"admin": false}` must not make an admin. */
function groupsIn(claims: Readonly<JsonObject>, claim: string): string[] {
  const value = readClaim(claims, claim);
  if (!isJsonObject(value)) return readGroups(claims, { claim, claimKeys: false });
  return Object.keys(value).filter((key) => value[key] !== false && value[key] !== null);
}

function nameIn(claims: Readonly<JsonObject>): unknown {
  return NAME_CLAIMS.map((claim) => claims[claim]).find(Boolean);
}

/** The library's errors hold whole tokens as their cause, so only their words go on. */
function explain(error: unknown): never {
  if (error instanceof ProviderError) throw error;
  const { error: code, error_description, status } = error as JsonObject;
  if (code) {
    throw new ProviderError(`it answered ${describeError({ error: code, error_description })}`);
  }
  const hint = status === 401 ? "; check clientId and clientSecret" : "";
  throw new ProviderError(`its answer was refused: ${messageOf(error)}${hint}`);
}
