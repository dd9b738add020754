// What `init --sign-in KIND` puts under `signIn.providers`. See docs/how-to/providers.md.

import { callbackUrl, PROVIDER_KINDS, type ProviderKind } from "../config/sign_in_providers.ts";
import { suggestion } from "../config/values.ts";
import { UsageError } from "./command.ts";

export interface SignInPreset {
  /** The block `signIn`, as YAML. */
  yaml: string;
  /** What the operator does next. */
  advice: string;
}

const CLIENT = ["clientId: CLIENT-ID", "clientSecret: CLIENT-SECRET"];

/** `url` is the provider's address, if the operator gave it. */
export function signInPreset(typed: string, publicUrl: string, url?: string): SignInPreset {
  const kind = kindOf(typed);
  const key = { "home-assistant": "ha", oidc: "sso", github: "github" }[kind];
  const redirect = callbackUrl(publicUrl, key);
  const { advice, lines } = {
    "home-assistant": {
      advice: `Home Assistant needs no registration. It will redirect to ${redirect}`,
      lines: [
        `url: ${url ?? "http://homeassistant.local:8123"} # as people's browsers reach it`,
        "admit: # from user, admin or owner there to groups here",
        "  user: family",
        "  admin: [family, admin]",
      ],
    },
    oidc: {
      advice: `Register a web client at the provider, with the redirect address ${redirect}`,
      lines: [
        `issuer: ${url ?? "https://id.example.com"}`,
        ...CLIENT,
        "admit: # from the provider's groups to groups here",
        "  admin: admin",
      ],
    },
    github: {
      advice: `Register an OAuth app at GitHub, with the callback URL ${redirect}`,
      lines: [
        ...url ? [`url: ${url}`] : [],
        ...CLIENT,
        // Any example of an organisation could be registered by a stranger.
        "# admit: # without it, only invited people get in",
        "#   ORG/TEAM: admin",
      ],
    },
  }[kind];
  const block = [`# ${advice}`, `kind: ${kind}`, ...lines].map((line) => `      ${line}`);
  return { advice, yaml: ["signIn:", "  providers:", `    ${key}:`, ...block].join("\n") };
}

function kindOf(typed: string): ProviderKind {
  const fold = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, "");
  const kind = PROVIDER_KINDS.find((known) => fold(known) === fold(typed));
  if (kind) return kind;
  throw new UsageError(
    `There is no kind "${typed}".${suggestion(typed, PROVIDER_KINDS)} Choose from ` +
      `${PROVIDER_KINDS.join(", ")}. Google, Entra, Keycloak and the like are oidc.`,
  );
}
