// The requests that the gateway sends to an identity provider.

import type { AuthConfig } from "../../config/config.ts";
import { isJsonObject, type JsonObject, messageOf } from "../../model.ts";
import { hostAndPort } from "../../net/address.ts";
import { parseJson } from "../../net/json.ts";
import { type Fetch, fetchText } from "../../net/outbound.ts";

const TIMEOUT_MS = 5_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;

export type ProviderAddress = Pick<AuthConfig, "fetchUrl" | "allowHosts"> & { issuer: string };

/** Its message names the address and the cause. */
export class ProviderError extends Error {
  /** `status` is absent where no answer came. */
  constructor(message: string, readonly status?: number) {
    super(message);
  }
}

/** Requests to one identity provider, on the hosts that the configuration names and no others. */
export class ProviderClient {
  /**
   * Pairs of a public prefix and the prefix at which the gateway reaches the same thing, the longer
   * one first.
   */
  readonly #prefixes: [string, string][] = [];
  readonly #hosts: string[];
  readonly #headers: Record<string, string> = { accept: "application/json" };

  constructor({ issuer, fetchUrl, allowHosts }: ProviderAddress, private readonly fetch: Fetch) {
    this.#hosts = [hostAndPort(fetchUrl ?? issuer), ...allowHosts];
    if (fetchUrl === undefined) return;
    const [outside, inside] = [new URL(issuer), new URL(fetchUrl)];
    if (inside.pathname !== "/") this.#prefixes.push([issuer, fetchUrl]);
    this.#prefixes.push([outside.origin, inside.origin]);
    // Many providers build their issuer from the request, so they are told what their proxy would
    // tell them.
    this.#headers["x-forwarded-host"] = outside.host;
    this.#headers["x-forwarded-proto"] = outside.protocol.slice(0, -1);
  }

  /**
   * The address to hand to clients, for one that the provider may have spelled as the gateway
   * reaches it.
   */
  publicUrl(url: string): string {
    return swapPrefix(url, this.#prefixes.map(([outside, inside]) => [inside, outside]));
  }

  /** Throws `ProviderError` unless the answer is a JSON object. */
  async getJson(
    publicUrl: string,
    token?: string,
  ): Promise<{ body: JsonObject; headers: Headers }> {
    const url = swapPrefix(publicUrl, this.#prefixes);
    if (!this.#hosts.includes(hostAndPort(url))) {
      throw new ProviderError(
        `${url} is on another host; if you trust it, add ${hostAndPort(url)} to auth.allowHosts`,
      );
    }
    const { status, headers, text } = await fetchText(this.fetch, url, {
      headers: { ...this.#headers, ...token !== undefined && { authorization: `Bearer ${token}` } },
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_RESPONSE_BYTES,
    }).catch((error: unknown) => {
      throw new ProviderError(`${url} cannot be reached: ${messageOf(error)}`);
    });
    const body = status === 200 ? parseJson(text) : undefined;
    if (isJsonObject(body)) return { body, headers };
    throw new ProviderError(
      `${url} answered with ${status === 200 ? "no JSON object" : `status ${status}`}`,
      status,
    );
  }
}

function swapPrefix(url: string, pairs: readonly (readonly [string, string])[]): string {
  const pair = pairs.find(([from]) => url === from || url.startsWith(`${from}/`));
  return pair ? pair[1] + url.slice(pair[0].length) : url;
}
