// The requests that the gateway sends to an identity provider.

import type { AuthConfig } from "../../config/config.ts";
import { isJsonObject, type JsonObject, messageOf } from "../../model.ts";
import { hostAndPort } from "../../net/address.ts";
import { parseJson } from "../../net/json.ts";
import { type Fetch, fetchText, type TextResponse } from "../../net/outbound.ts";

const TIMEOUT_MS = 5_000;
const MAX_RESPONSE_BYTES = 1024 * 1024;

export interface ProviderAddress extends Pick<AuthConfig, "fetchUrl" | "allowHosts"> {
  issuer: string;
  /** The block of the configuration that these are from. Default: `auth`. */
  setting?: string;
}

export interface ProviderRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: URLSearchParams | string | undefined;
}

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

  readonly setting: string;

  constructor(address: ProviderAddress, private readonly fetch: Fetch) {
    const { issuer, fetchUrl, allowHosts, setting = "auth" } = address;
    this.setting = setting;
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

  /** Where the gateway reaches an address. Throws `ProviderError` if it may not. */
  fetchUrl(publicUrl: string): string {
    const url = swapPrefix(publicUrl, this.#prefixes);
    const host = hostAndPort(url);
    if (this.#hosts.includes(host)) return url;
    throw new ProviderError(
      `${url} is on another host; if you trust it, add ${host} to ${this.setting}.allowHosts`,
    );
  }

  /** Throws `ProviderError` if no whole answer comes. */
  async send(
    publicUrl: string,
    { method = "GET", headers, body }: ProviderRequest = {},
  ): Promise<TextResponse> {
    const url = this.fetchUrl(publicUrl);
    return await fetchText(this.fetch, url, {
      method,
      headers: { ...this.#headers, ...headers },
      body: body ?? null,
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_RESPONSE_BYTES,
    }).catch((error: unknown) => {
      throw new ProviderError(`${url} cannot be reached: ${messageOf(error)}`);
    });
  }

  /** Throws `ProviderError` unless the answer is a JSON object. */
  async getJson(
    publicUrl: string,
    token?: string,
  ): Promise<{ body: JsonObject; headers: Headers }> {
    const url = this.fetchUrl(publicUrl);
    const { status, headers, text } = await this.send(publicUrl, {
      headers: token === undefined ? {} : { authorization: `Bearer ${token}` },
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
