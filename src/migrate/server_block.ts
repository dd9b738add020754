/** Turns one `mcp-server` node into its block of the configuration. */
import { splitScopes } from "../config/values.ts";
import type { JsonObject } from "../model.ts";
import { isVariable, type OldNode } from "./old_nodes.ts";

/** A value that the flows do not hold, so the user must set it. */
export class NeededVariable {
  /** `standIn` is a valid value, with which the rest of the configuration can be checked. */
  constructor(readonly name: string, readonly about: string, readonly standIn: string) {}
}

export type OldGate = string[] | NeededVariable;

/** A key whose value is undefined is left out. */
export interface ServerBlock extends JsonObject {
  access: { claim: string | NeededVariable; groups: OldGate; scopes: OldGate };
  builtins: { get_flow: { groups: OldGate } } | undefined;
}

export function variablePrefix(key: string): string {
  return `FLOWGATE_${key.toUpperCase().replaceAll("-", "_")}_`;
}

export class ServerConverter {
  /** Upstream 3 brought the prefix, and other defaults with it. */
  readonly #isPrefixed: boolean;
  /**
   * Since upstream 2, which brought `extraScopes`, there is no shim, client id or userinfo to keep.
   */
  readonly #onlyVerifies: boolean;

  constructor(private readonly old: OldNode, private readonly key: string) {
    this.#isPrefixed = old.node.type.startsWith("ftb-");
    this.#onlyVerifies = this.#isPrefixed || "extraScopes" in old.node;
  }

  block(): ServerBlock {
    const path = this.#path();
    const access = {
      claim: this.#claim(),
      groups: this.#gate("requiredValue"),
      scopes: this.#gate("requiredScope"),
    };
    return {
      path: path === this.key ? undefined : path,
      name: this.#text("serverName") || `mcp-${typeof path === "string" ? path : this.key}`,
      instructions: this.#text("instructions") || undefined,
      publicUrl: this.#publicUrl(),
      filterHost: this.old.node["filterHost"] ? true : undefined,
      auth: { ...this.#signIn(), debugGroups: this.#debugGroups(access.claim) },
      access,
      builtins: this.#adminTools(access.claim),
    };
  }

  #needs(suffix: string, about: string, standIn = "value"): NeededVariable {
    return new NeededVariable(variablePrefix(this.key) + suffix, about, standIn);
  }

  #variableIn(field: string): NeededVariable | undefined {
    const text = this.old.text(field);
    if (!isVariable(text)) return undefined;
    const standIn = field.endsWith("Url") ? `https://${this.key}.invalid` : this.key;
    return this.#needs(
      field.replace(/[A-Z]/g, "_$&").toUpperCase(),
      `what ${text} is in Node-RED`,
      standIn,
    );
  }

  #text(field: string): string | NeededVariable {
    return this.#variableIn(field) ?? this.old.text(field);
  }

  /**
   * Always a list: as one value, `a b` would become two scopes, where the plug-in saw one that
   * nobody has.
   */
  #gate(field: string, ifAbsent = ""): OldGate {
    const values = this.old.list(field, ifAbsent);
    // Releases that had adminRequiredClaim took the whole field as one value, such as an LDAP name.
    if ("adminRequiredClaim" in this.old.node && /Value$/.test(field) && values.length > 1) {
      this.old.problem(
        `its ${field} is one value in this node's release, and a list in later ones. ` +
          "Leave one value.",
      );
    }
    return this.#variableIn(field) ?? values;
  }

  #claim(): string | NeededVariable {
    const claim = this.#text("requiredClaim");
    if (!claim && this.old.node["requiredClaim"]) {
      this.old.problem(
        "its requiredClaim is only spaces, which let nobody through a gate. Name the claim.",
      );
    }
    return claim || (this.#isPrefixed ? "sub" : "groups");
  }

  #path(): string | NeededVariable {
    const path = this.#variableIn("path") ?? this.old.text("path").replace(/^\/+|\/+$/g, "");
    if (path) return path;
    if (this.#isPrefixed) {
      this.old.warn("it moves from /mcp to /mcp/server. Give its clients the new address.");
    }
    return "server";
  }

  #publicUrl(): string | NeededVariable {
    const given = this.#text("serverUrl");
    if (given instanceof NeededVariable) return given;
    if (!/^https?:\/\//i.test(given) || !URL.canParse(given)) {
      return this.#needs(
        "SERVER_URL",
        "the scheme and host that clients use",
        `https://${this.key}.invalid`,
      );
    }
    const { origin, pathname } = new URL(given);
    if (pathname !== "/") {
      this.old.warn(`its address loses ${pathname} before /mcp. Give its clients the new one.`);
    }
    return origin;
  }

  #signIn(): JsonObject {
    const { old } = this;
    // The old debug token had no scope and ours has every one, so it must not stand in where scope
    // is a gate.
    if (!old.text("issuerUrl") && old.list("requiredScope").length === 0) {
      old.warn(
        "it names no provider, so only a debug token gets in. Add auth.issuer for real sign-in.",
      );
      return {
        debugToken: this.#needs(
          "DEBUG_TOKEN",
          "the debug token, 32 characters or more",
          "0".repeat(32),
        ),
      };
    }
    const issuer = this.#text("issuerUrl") ||
      this.#needs("ISSUER_URL", "the provider's address", "https://id.invalid");
    const audience = this.#text("audience");
    const listed = {
      issuer,
      audience: audience ? [audience] : undefined,
      advertisedScopes: this.#advertisedScopes(),
    };
    if (this.#onlyVerifies) {
      old.warn("its release had no registration shim, client id or userinfo, so they stay off.");
      old.warn(
        "a token whose audience is a CIMD client passes only if you list that client in " +
          "auth.cimdClients.",
      );
      return listed;
    }
    const dcrShim = old.node["dcrShim"] === undefined || old.node["dcrShim"] === true;
    old.warn(
      "cimdClients: any lets in every CIMD client that the provider knows. " +
        "List the ones you use instead.",
    );
    old.warn("userinfo is read once per token, so a change of groups shows with the next token.");
    old.warn(
      "a token now fails if userinfo does. If your tokens hold the groups, turn auth.userinfo off.",
    );
    if (dcrShim) {
      old.warn(
        "registration is on, and hands out no client secret. Make the client public, with PKCE.",
      );
    }
    if (dcrShim && old.text("redirectUris")) {
      old.warn("redirectUris is dropped. List the redirects at the provider.");
    }
    const clientId = dcrShim || !audience
      ? this.#needs("CLIENT_ID", "the old node's Client ID")
      : undefined;
    return { ...listed, clientId, dcrShim, cimdClients: "any", userinfo: true };
  }

  #advertisedScopes(): string[] | NeededVariable {
    const usual = ["openid", "profile", "email"];
    if (this.#onlyVerifies) {
      const extra = this.#variableIn("extraScopes");
      if (extra) return this.#needs("SCOPES", `${usual.join(" ")}, and ${extra.about}`);
      return [...new Set([...usual, ...splitScopes(this.old.text("extraScopes"))])];
    }
    return this.#variableIn("scopes") ?? splitScopes(this.old.text("scopes") || usual.join(" "));
  }

  /**
   * Before the prefix, they went into the claim `groups`, and so opened nothing where the gates
   * read another.
   */
  #debugGroups(claim: unknown): OldGate {
    if (this.#isPrefixed) return this.#gate("localDebugGroups");
    return claim === "groups" ? this.#gate("localDebugGroups", "admin") : [];
  }

  #adminTools(claim: unknown): ServerBlock["builtins"] {
    const { old } = this;
    if (old.node["adminToolsEnabled"] !== true) return undefined;
    if (this.#isPrefixed) {
      old.warn(
        "get_flow stays off: its release ignored adminToolsEnabled. " +
          "Turn it on under builtins if you need it.",
      );
      return undefined;
    }
    if (
      "adminRequiredClaim" in old.node && (old.text("adminRequiredClaim") || "groups") !== claim
    ) {
      old.warn(
        "get_flow stays off: its gate read a claim of its own. " +
          "Turn it on under builtins if you need it.",
      );
      return undefined;
    }
    old.warn("get_flow now masks secrets, and there is no deploy_flow.");
    return { get_flow: { groups: this.#gate("adminRequiredValue", "admin") } };
  }
}
