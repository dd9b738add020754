/** What `init --provider` puts under a server's `auth` and `access`, as lines of YAML. */

export interface ProviderPreset {
  title: string;
  auth: string[];
  access: string[];
}

const CLIENT = "clientId: flowgate # a public client with PKCE";
const WITH_GROUPS = "advertisedScopes: [openid, profile, email, groups, offline_access]";

export const PROVIDER_PRESETS: Readonly<Record<string, ProviderPreset>> = {
  pocketid: {
    title: "PocketID",
    auth: [
      "issuer: https://id.example.com",
      CLIENT,
      "advertisedScopes: [openid, profile, email, groups]",
      "userinfo: true",
    ],
    access: ["claim: groups"],
  },
  keycloak: {
    title: "Keycloak",
    auth: ["issuer: https://id.example.com/realms/home", CLIENT],
    access: ["claim: realm_access.roles"],
  },
  authentik: {
    title: "Authentik",
    auth: ["issuer: https://id.example.com/application/o/flowgate/", CLIENT],
    access: ["claim: groups"],
  },
  authelia: {
    title: "Authelia",
    auth: ["issuer: https://id.example.com", CLIENT, WITH_GROUPS, "userinfo: true"],
    access: ["claim: groups"],
  },
  entra: {
    title: "Microsoft Entra ID",
    auth: ["issuer: https://login.microsoftonline.com/TENANT-ID/v2.0", "clientId: APPLICATION-ID"],
    access: ["claim: roles"],
  },
  auth0: {
    title: "Auth0",
    auth: ["issuer: https://TENANT.auth0.com/"],
    access: ["claim: permissions"],
  },
  okta: {
    title: "Okta",
    auth: ["issuer: https://ORG.okta.com/oauth2/default", CLIENT],
    access: ["claim: groups"],
  },
};
