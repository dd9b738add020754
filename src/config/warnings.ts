import { isLoopback } from "../net/address.ts";
import type { Config } from "./config.ts";
import type { ConfigProblem } from "./problem.ts";

/** Choices that are allowed, but that the operator should know they made. */
export function* configWarnings(config: Config): Generator<ConfigProblem> {
  const isPlainRemote = (url: string): boolean =>
    url.startsWith("http:") && !isLoopback(new URL(url).hostname);
  for (const { key, auth, publicUrl } of config.servers) {
    const at = (name: string): string[] => ["servers", key, "auth", name];
    if (auth.debugToken) {
      const message = `lets whoever holds it act as [${
        auth.debugGroups.join(", ")
      }]. Remove it once sign-in works.`;
      yield { path: at("debugToken"), message };
    }
    if (auth.cimdClients.includes("any")) {
      const message =
        "is any, so a token for any https:// audience passes, even one meant for another service " +
        "at the same provider. List the clients' addresses instead.";
      yield { path: at("cimdClients"), message };
    }
    if (auth.issuer && isPlainRemote(auth.issuer)) {
      yield {
        path: at("issuer"),
        message: "is plain HTTP, so its keys can be forged on the way. Use https://.",
      };
    }
    if (isPlainRemote(publicUrl)) {
      const path = publicUrl === config.publicUrl ? ["publicUrl"] : ["servers", key, "publicUrl"];
      yield {
        path,
        message:
          `is plain HTTP, so tokens for ${key} travel unencrypted. Put a TLS proxy in front.`,
      };
    }
  }
}
