/**
 * Tokens are damaged before they are signed, so that they get past the signature, and some are torn
 * after.
 */
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { CLIENT_ID } from "../../tests/support/issuer.ts";
import { awkwardText, damaged, headerText, toJson } from "./damage.ts";
import type { Rig } from "./rig.ts";
import type { Target } from "./run.ts";

// deno-fmt-ignore
const WORDS = [
  "alg", "none", "HS256", "RS256", "kid", "typ", "crit", "b64", "jwk", "zip", "iss", "aud", "sub", "exp", "nbf", "iat",
  "cnf", "azp", "client_id", "token_use", "access", "id", "scope", "scp", "groups", "staff", "Staff", "staff,admin",
  "hasgroups", "_claim_names", CLIENT_ID,
];
const YEAR_2100 = 4_102_444_800;
const CALL = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "tools/call",
  params: { name: "echo_tool", arguments: { message: "gate passed" } },
});

interface Input {
  header: string;
  claims: string;
  /** Where to put what into the finished token. */
  tear: [number, string] | undefined;
}

export function tokensTarget({ issuer, send }: Rig): Target<Input> {
  const { privateKey, jwk: { alg, kid } } = issuer.keys[0]!;
  const header = { alg, kid, typ: "at+jwt" };
  const claims = {
    iss: issuer.url,
    aud: [CLIENT_ID],
    sub: "ann",
    exp: YEAR_2100,
    nbf: 1,
    azp: CLIENT_ID,
    scope: "read",
    groups: ["staff", "media"],
  };
  const encode = (text: string): string => Buffer.from(text).toString("base64url");
  return {
    inputs: fc.record({
      header: fc.oneof({ weight: 2, arbitrary: fc.constant(header) }, damaged([header], WORDS, 2))
        .map(toJson),
      claims: damaged([claims], WORDS).map(toJson),
      tear: fc.oneof(
        { weight: 7, arbitrary: fc.constant(undefined) },
        fc.tuple(fc.nat(), awkwardText().map(headerText)),
      ),
    }),
    async take({ header, claims, tear }): Promise<string> {
      const signed = `${encode(header)}.${encode(claims)}`;
      const signature = await crypto.subtle.sign(
        { name: "ECDSA", hash: "SHA-256" },
        privateKey,
        Buffer.from(signed),
      );
      let token = `${signed}.${Buffer.from(signature).toString("base64url")}`;
      if (tear) {
        token = token.slice(0, tear[0] % token.length) + tear[1] +
          token.slice(tear[0] % token.length);
      }
      const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
      const { status, text } = await send("/mcp/home", { method: "POST", headers, body: CALL });
      if (status === 401 || status === 429) return "refused";

      const { iss, aud, sub, exp, groups } = JSON.parse(claims);
      const isGood = token.trim().startsWith(`${signed}.`) && JSON.parse(header).alg === alg &&
        [issuer.url, `${issuer.url}/`].includes(iss) && [aud].flat().includes(CLIENT_ID) &&
        typeof sub === "string" && sub !== "" && typeof exp === "number" && exp > Date.now() / 1000;
      if (status !== 200 || !isGood) throw new Error(`A bad token got status ${status}.`);
      if (!text.includes("GATE PASSED")) return "signed in, and denied";
      if (![groups].flat().includes("staff")) {
        throw new Error("A token without the group passed the gate.");
      }
      return "passed the gate";
    },
  };
}
