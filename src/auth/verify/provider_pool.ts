// Lets the servers that have the same issuer share one provider, through reloads too.

import type { AuthConfig, ServerConfig } from "../../config/config.ts";
import { Provider, type ProviderOptions } from "./provider.ts";

/**
 * Servers with the same provider share it, and it outlasts a reload, so that known keys are not
 * lost.
 */
export class ProviderPool {
  readonly #providers = new Map<string, Provider>();

  constructor(private readonly options: ProviderOptions) {}

  /** Undefined for a server that has only a debug token. */
  get(auth: AuthConfig): Provider | undefined {
    const { issuer, fetchUrl, allowHosts } = auth;
    if (issuer === undefined) return undefined;
    const provider = this.#providers.get(identity(auth)) ??
      new Provider({ issuer, fetchUrl, allowHosts }, this.options);
    this.#providers.set(identity(auth), provider);
    return provider;
  }

  /** Forgets the providers that none of these servers uses. */
  retain(servers: readonly ServerConfig[]): void {
    const used = new Set(servers.map(({ auth }) => identity(auth)));
    for (const key of this.#providers.keys()) if (!used.has(key)) this.#providers.delete(key);
  }
}

function identity({ issuer, fetchUrl, allowHosts }: AuthConfig): string {
  return JSON.stringify([issuer, fetchUrl, allowHosts]);
}
