/**
 * What `init --provider` puts under a server's `auth` and `access`, as lines of YAML. See
 * docs/how-to/provider-tokens.md.
 */

export interface ProviderPreset {
  title: string;
  auth(serverUrl: string): string[];
  access: string[];
}

const WITH_REFRESH = "advertisedScopes: [openid, profile, email, offline_access]";
const USERINFO = "userinfo: true # the groups are there, not in the token";

/** `clientId` is set only where it must be, because it also becomes an audience. */
export const PROVIDER_PRESETS: Readonly<Record<string, ProviderPreset>> = {
  pocketid: {
    title: "PocketID",
    auth: (url) => [
      `# In PocketID, add an API with the resource ${url}, and give the client access to it.`,
      "issuer: https://id.example.com",
      "advertisedScopes: [openid, profile, email, groups]",
      USERINFO,
      "# clientId: CLIENT-ID # before PocketID 2.10, which has no APIs",
    ],
    access: ["claim: groups"],
  },
  keycloak: {
    title: "Keycloak",
    auth: (url) => [
      `# In Keycloak, give the client an Audience mapper for ${url}.`,
      "issuer: https://id.example.com/realms/home",
    ],
    access: ["claim: groups # from a Group Membership mapper; or realm_access.roles"],
  },
  authentik: {
    title: "Authentik",
    auth: () => [
      "# In Authentik, make the provider public, and give it a signing key.",
      "issuer: https://id.example.com/application/o/flowgate/",
      "clientId: CLIENT-ID # the audience of its tokens",
      WITH_REFRESH,
    ],
    access: ["claim: groups"],
  },
  authelia: {
    title: "Authelia",
    auth: (url) => [
      `# In Authelia, give the client the audience ${url}, ` +
      "and an access_token_signed_response_alg.",
      "issuer: https://id.example.com",
      "advertisedScopes: [openid, profile, email, groups, offline_access]",
      USERINFO,
    ],
    access: ["claim: groups"],
  },
  entra: {
    title: "Microsoft Entra ID",
    auth: (url) => [
      `# In Entra, expose an API with v2 tokens, the Application ID URI ${url} and the scope use.`,
      "issuer: https://login.microsoftonline.com/TENANT-ID/v2.0",
      "audience: SERVER-APPLICATION-ID",
      `advertisedScopes: ["${url}/use", offline_access]`,
    ],
    access: ["claim: roles", "scopes: [use]"],
  },
  auth0: {
    title: "Auth0",
    auth: (url) => [
      `# In Auth0, turn on the Resource Parameter Compatibility Profile, and add the API ${url}.`,
      "issuer: https://TENANT.auth0.com/",
      WITH_REFRESH,
    ],
    access: ["claim: permissions # with RBAC on, and permissions added to the token"],
  },
  okta: {
    title: "Okta",
    auth: (url) => [
      `# In Okta, add an authorization server with the audience ${url} and a groups claim.`,
      "issuer: https://ORG.okta.com/oauth2/SERVER-ID",
      WITH_REFRESH,
    ],
    access: ["claim: groups"],
  },
};
