// Makes the connector of each configured provider, and keeps it as long as its configuration.

import type { Config } from "../../config/config.ts";
import {
  callbackUrl,
  type ProviderKind,
  type SignInProvider,
} from "../../config/sign_in_providers.ts";
import type { Fetch } from "../../net/outbound.ts";
import type { Log } from "../../observe/log.ts";
import { ProviderClient } from "../verify/provider_client.ts";
import type { Connector, ConnectorOptions } from "./connector.ts";
import { gitHub } from "./github.ts";
import { homeAssistant } from "./home_assistant.ts";
import { OidcConnector } from "./oidc.ts";

const KINDS: Readonly<Record<ProviderKind, (options: ConnectorOptions) => Connector>> = {
  "home-assistant": homeAssistant,
  oidc: (options) => new OidcConnector(options),
  github: gitHub,
};

export class Connectors {
  readonly #byConfig = new WeakMap<Config, Map<string, Connector>>();

  constructor(private readonly fetch: Fetch, private readonly log: Log) {}

  get(config: Config, provider: SignInProvider): Connector {
    const { publicUrl, caCertificates } = config;
    const made = this.#byConfig.get(config) ?? new Map<string, Connector>();
    const connector = made.get(provider.key) ?? KINDS[provider.kind]({
      provider,
      client: new ProviderClient(provider, this.fetch),
      publicUrl,
      redirectUri: callbackUrl(publicUrl, provider.key),
      caCertificates,
      warn: (message) => this.log.warn(message, { provider: provider.key }),
    });
    this.#byConfig.set(config, made.set(provider.key, connector));
    return connector;
  }
}
