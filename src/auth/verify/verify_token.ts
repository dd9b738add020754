/** Every check of one token, in order. Each step throws `TokenRefusal`. */
import type { JsonObject } from "../../model.ts";
import {
  type AcceptedAudience,
  type AudienceContext,
  checkAudience,
  clientOf,
} from "./audience.ts";
import { CHECK_PROVIDER, type KeySet, type Provider } from "./provider.ts";
import { ProviderError } from "./provider_client.ts";
import { quoted, TokenRefusal, type TokenRefusalCode, type Trace } from "../refusal.ts";
import { verifySignature } from "./signature.ts";
import { readUnverified } from "./token_shape.ts";
import { whoIs } from "../../observe/audit.ts";

/**
 * What the token itself must say, if anything does: they describe the grant, and userinfo describes
 * the person.
 */
const GRANT_CLAIMS = ["scope", "scp", "client_id", "azp", "cid", "appid", "aud"];

export interface Verifying extends Omit<AudienceContext, "metadata"> {
  provider: Provider;
  now: () => number;
}

export interface VerifiedToken {
  sub: string;
  claims: JsonObject;
  expiresAt: number;
  audience: AcceptedAudience;
  keys: KeySet;
}

/**
 * These are found only after the signature has passed, so the token's claims are the provider's.
 */
const WELL_SIGNED: readonly TokenRefusalCode[] = [
  "expired",
  "not-yet-valid",
  "no-expiry",
  "not-access-token",
  "sender-bound",
  "audience",
  "userinfo-refused",
  "userinfo-subject",
  "userinfo-unavailable",
];

export async function verifyToken(
  token: string,
  verifying: Verifying,
  trace?: Trace,
): Promise<VerifiedToken> {
  try {
    return await checkEachStep(token, verifying, trace);
  } catch (error) {
    if (!(error instanceof TokenRefusal) || !WELL_SIGNED.includes(error.code)) throw error;
    const { claims } = readUnverified(token);
    const { sub } = claims;
    throw typeof sub === "string"
      ? error.of(whoIs({ sub, client: clientOf(claims), claims }))
      : error;
  }
}

async function checkEachStep(
  token: string,
  verifying: Verifying,
  trace?: Trace,
): Promise<VerifiedToken> {
  const { server: { auth }, provider, now } = verifying;
  const unverified = readUnverified(token);
  trace?.("format", `a JWT, signed with ${unverified.header.alg}`);
  // Before the signature, so that another issuer's token is named as that and costs the provider no
  // request.
  checkIssuer(unverified.claims.iss, [
    auth.issuer!,
    `${auth.issuer}/`,
    provider.knownMetadata.issuer,
  ]);
  trace?.("issuer", quoted(unverified.claims.iss));

  const { payload, protectedHeader, keys, expiresAt } = await verifySignature(token, provider, now);
  trace?.(
    "signature",
    `made with the provider's key ${quoted(protectedHeader.kid ?? "without a name")}`,
  );
  trace?.("expiry", `in ${Math.round((expiresAt - now()) / 1000)} s`);
  checkIsBearerAccessToken(payload, protectedHeader.typ);
  const metadata = auth.cimdClients.length > 0 ? await provider.metadata() : provider.knownMetadata;
  const audience = checkAudience(payload, { ...verifying, metadata });
  trace?.("audience", `${quoted(audience.audience)} is ${audience.as}`);
  const { sub } = payload;
  if (typeof sub !== "string" || sub === "") {
    const fix = "Have the provider add it; in Keycloak, give the client the scope basic.";
    throw new TokenRefusal(
      "no-subject",
      "The token has no sub, so it is not known whom it speaks for.",
      fix,
    );
  }
  trace?.("subject", quoted(sub));

  if (!auth.userinfo) return { sub, claims: payload, expiresAt, audience, keys };
  const person = await readUserinfo(token, sub, provider);
  trace?.(
    "userinfo",
    `it adds ${quoted(Object.keys(person).filter((name) => !Object.hasOwn(payload, name)))}`,
  );
  return { sub, claims: { ...person, ...payload }, expiresAt, audience, keys };
}

function checkIssuer(issuer: unknown, spellings: readonly [string, ...string[]]): void {
  if (spellings.some((spelling) => spelling === issuer)) return;
  const fix = typeof issuer === "string" && issuer.startsWith("https://sts.windows.net/")
    ? "That is Entra's v1 issuer. Set requestedAccessTokenVersion to 2 in the app's manifest."
    : "If the token's is your provider, set auth.issuer to it.";
  const message = `The token's issuer is ${quoted(issuer)}, and auth.issuer is "${spellings[0]}".`;
  throw new TokenRefusal("issuer", message, fix);
}

function checkIsBearerAccessToken(claims: JsonObject, headerType: unknown): void {
  // Cognito says it in token_use, Keycloak in typ, PocketID in type, and newer standards in the
  // header.
  const other = [claims["token_use"], claims["typ"], claims["type"], headerType].find((type) => {
    return typeof type === "string" &&
      /^(application\/)?(id|refresh|offline|logout)([-_]?token)?(\+jwt)?$/i.test(type);
  });
  if (other) {
    const fix = "The client must send the access token that it was given.";
    throw new TokenRefusal(
      "not-access-token",
      `The token is of the type ${quoted(other)}, not an access token.`,
      fix,
    );
  }
  // RFC 9449, 7.2: taking such a token without its proof would undo its protection.
  if (claims["cnf"] !== undefined) {
    const fix = "At the provider, turn DPoP and certificate binding off for this client.";
    throw new TokenRefusal(
      "sender-bound",
      "The token is bound to a key of the client, and is no bearer token.",
      fix,
    );
  }
}

async function readUserinfo(token: string, sub: string, provider: Provider): Promise<JsonObject> {
  const person = await provider.userinfo(token).catch((error: unknown) => {
    if (!(error instanceof ProviderError)) throw error;
    if (error.status === 400 || error.status === 401 || error.status === 403) {
      const fix = "Sign in again, with the scope openid. " +
        "If the provider takes only tokens made for itself there, " +
        "turn auth.userinfo off and put the groups in the token.";
      throw new TokenRefusal(
        "userinfo-refused",
        `Userinfo refused the token: ${error.message}.`,
        fix,
      );
    }
    const fix = `${CHECK_PROVIDER} Userinfo must be plain JSON, not signed.`;
    throw new TokenRefusal(
      "userinfo-unavailable",
      `Userinfo cannot be fetched: ${error.message}.`,
      fix,
    );
  });
  // OpenID Connect Core, 5.3.2.
  if (person["sub"] !== sub) {
    const message = `Userinfo is about ${quoted(person["sub"])}, ` +
      `and the token about ${quoted(sub)}.`;
    throw new TokenRefusal(
      "userinfo-subject",
      message,
      "Turn auth.userinfo off, and put the groups in the token.",
    );
  }
  return Object.fromEntries(
    Object.entries(person).filter(([name]) => !GRANT_CLAIMS.includes(name)),
  );
}
