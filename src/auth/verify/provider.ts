// An outside identity provider, with its metadata and keys kept fresh.

import { createLocalJWKSet, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import type { JsonObject } from "../../model.ts";
import type { Fetch } from "../../net/outbound.ts";
import type { Log } from "../../observe/log.ts";
import { type ProviderAddress, ProviderClient, ProviderError } from "./provider_client.ts";
import { discover, type ProviderMetadata, standInMetadata } from "./provider_metadata.ts";
import { RefreshingCache } from "../../net/refreshing_cache.ts";

/** However many tokens name a key that is not known, the provider is asked only this often. */
const UNKNOWN_KEY_PAUSE_MS = 5_000;

export const CHECK_PROVIDER =
  "Check that the provider is up, and auth.issuer, auth.fetchUrl and caFile.";

export class NoKeysError extends ProviderError {}

export interface ProviderOptions {
  fetch: Fetch;
  log: Log;
  now?: () => number;
}

/**
 * A provider's public keys. It stays the same object for as long as the provider publishes the same
 * keys.
 */
export interface KeySet {
  readonly published: JSONWebKeySet;
  readonly find: JWTVerifyGetKey;
}

/** One identity provider: its endpoints, its keys and its userinfo. */
export class Provider {
  readonly discovery: RefreshingCache<ProviderMetadata>;
  readonly keys: RefreshingCache<KeySet>;
  /** Why userinfo failed, until it next answers. */
  userinfoFailure: { error: ProviderError; at: number } | undefined;
  readonly #client: ProviderClient;
  readonly #standIn: ProviderMetadata;
  readonly #now: () => number;
  #lastKeys: KeySet | undefined;
  #lookedForKeyAt = -Infinity;

  constructor(address: ProviderAddress, { fetch, log, now = Date.now }: ProviderOptions) {
    const { issuer } = address;
    const reporter = (what: string, meanwhile: string) => (problem: string | undefined): void => {
      if (problem) {
        log.warn(
          `The provider's ${what} cannot be fetched: ${problem}. ${meanwhile} ${CHECK_PROVIDER}`,
          { issuer },
        );
      } else log.info(`The provider's ${what} can be fetched again`, { issuer });
    };
    this.#now = now;
    this.#client = new ProviderClient(address, fetch);
    this.#standIn = standInMetadata(issuer);
    this.discovery = new RefreshingCache(
      () => discover(issuer, this.#client),
      now,
      reporter(
        "metadata",
        "It is tried again; until then, the last known endpoints or PocketID's paths stand in.",
      ),
    );
    this.keys = new RefreshingCache(
      () => this.#fetchKeys(),
      now,
      reporter("keys", "Known keys keep working."),
    );
  }

  /** What was discovered, or else the stand-in. It does not wait. */
  get knownMetadata(): ProviderMetadata {
    return this.discovery.peek() ?? this.#standIn;
  }

  /** The same, after a new attempt at discovery if that has not yet succeeded and one is due. */
  async metadata(): Promise<ProviderMetadata> {
    return await this.discovery.get() ?? this.#standIn;
  }

  /** For a token that the known keys do not fit: the provider may have rotated them. */
  async lookForNewKeys(): Promise<void> {
    if (Math.abs(this.#now() - this.#lookedForKeyAt) < UNKNOWN_KEY_PAUSE_MS) {
      return await this.keys.settled();
    }
    this.#lookedForKeyAt = this.#now();
    await this.keys.refresh();
  }

  /** Throws `ProviderError`. */
  async userinfo(token: string): Promise<JsonObject> {
    try {
      const person = await this.#fetchUserinfo(token);
      this.userinfoFailure = undefined;
      return person;
    } catch (error) {
      if (error instanceof ProviderError) this.userinfoFailure = { error, at: this.#now() };
      throw error;
    }
  }

  /** Tries again what has failed. Without this, only a caller's request would find it fixed. */
  async recheck(): Promise<void> {
    if (this.discovery.problem) await this.discovery.refresh();
    if (this.keys.problem) await this.keys.refresh();
    const failure = this.userinfoFailure;
    if (!failure || (failure.error.status ?? 500) < 500) return;
    // No token is at hand, but an endpoint that asks for one is up again.
    const status = await this.#fetchUserinfo(undefined).then(() => 200, (error) => error.status);
    const isUp = [200, 400, 401, 403].includes(status);
    if (isUp && this.userinfoFailure === failure) this.userinfoFailure = undefined;
  }

  async #fetchUserinfo(token: string | undefined): Promise<JsonObject> {
    const { userinfoEndpoint } = await this.metadata();
    if (!userinfoEndpoint) {
      throw new ProviderError("the provider's metadata has no userinfo_endpoint");
    }
    return (await this.#client.getJson(userinfoEndpoint, token)).body;
  }

  async #fetchKeys(): Promise<KeySet> {
    const { jwksUri } = await this.metadata();
    const { keys } = (await this.#client.getJson(jwksUri)).body;
    if (!Array.isArray(keys) || keys.length === 0) {
      throw new NoKeysError(`${jwksUri} lists no keys`);
    }
    const published = { keys };
    if (JSON.stringify(published) === JSON.stringify(this.#lastKeys?.published)) {
      return this.#lastKeys!;
    }
    return this.#lastKeys = { published, find: createLocalJWKSet(published) };
  }
}
