/** The whole OAuth flow with the official clients, and a stand-in for the browser. */
import {
  Client,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { UnauthorizedError as UnauthorizedV1 } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { PUBLIC_CLIENT, REDIRECT_URL } from "./provider.ts";

const CLIENT_INFO = { name: "flowgate-tests", version: "1" };
const MAX_HOPS = 10;

/**
 * Follows the provider's redirects, presses an account's button, and gives what comes back to the
 * client.
 */
export async function browse(authorizationUrl: URL, account: string): Promise<URLSearchParams> {
  const cookies = new Map<string, string>();
  let url = authorizationUrl;
  let form: RequestInit = {};
  for (let hop = 0; hop < MAX_HOPS; hop++) {
    if (url.origin !== authorizationUrl.origin) return url.searchParams;
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { ...form, headers, redirect: "manual" });
    const page = await response.text();
    for (const line of response.headers.getSetCookie()) {
      cookies.set(line.split("=")[0]!, line.split(";")[0]!);
    }
    if (response.status >= 400) {
      throw new Error(`The provider refused: ${/<p>(.*?)<\/p>/.exec(page)?.[1] ?? page}`);
    }
    const location = response.headers.get("location");
    form = location ? {} : { method: "POST", body: new URLSearchParams({ account }) };
    url = new URL(location ?? url, url);
  }
  throw new Error("The provider never sent the user back.");
}

export interface SignInOptions {
  /** Default: `family`. */
  account?: string;
  /** A pre-registered client. Without it or `metadataUrl`, the client registers. */
  clientId?: string;
  /** The address of the client's metadata document (CIMD). */
  metadataUrl?: string;
  redirectUrl?: string;
  /** Does the person's part, in place of pressing `account` at the test provider. */
  visit?: (url: URL) => Promise<URLSearchParams>;
}

type Tokens = Parameters<OAuthClientProvider["saveTokens"]>[0];
type ClientInformation = Awaited<ReturnType<OAuthClientProvider["clientInformation"]>>;

/** What an application keeps for the SDK, held in memory. */
export class Wallet implements OAuthClientProvider {
  /** Each address at which the client opened the browser. */
  readonly visits: URL[] = [];
  readonly redirectUrl: string;
  readonly clientMetadataUrl?: string;
  readonly clientMetadata: OAuthClientProvider["clientMetadata"];
  /** What the provider last sent back. */
  callback: URLSearchParams = new URLSearchParams();
  readonly #visit: (url: URL) => Promise<URLSearchParams>;
  #client: ClientInformation;
  #tokens: Tokens | undefined;
  #discovery: OAuthDiscoveryState | undefined;
  #verifier = "";

  constructor(
    { account = "family", clientId, metadataUrl, redirectUrl = REDIRECT_URL, visit }:
      SignInOptions = {},
  ) {
    this.#visit = visit ?? ((url) => browse(url, account));
    this.#client = clientId === undefined ? undefined : { client_id: clientId };
    if (metadataUrl) this.clientMetadataUrl = metadataUrl;
    this.redirectUrl = redirectUrl;
    this.clientMetadata = { ...PUBLIC_CLIENT, redirect_uris: [redirectUrl] };
  }

  /** A pre-registered id belongs to whichever provider the test has started. */
  clientInformation = (context?: { issuer: string }): ClientInformation => {
    return this.#client && { ...context && { issuer: context.issuer }, ...this.#client };
  };
  saveClientInformation = (client: ClientInformation): void => void (this.#client = client);
  tokens = (): Tokens | undefined => this.#tokens;
  saveTokens = (tokens: Tokens): void => void (this.#tokens = tokens);
  codeVerifier = (): string => this.#verifier;
  saveCodeVerifier = (verifier: string): void => void (this.#verifier = verifier);
  discoveryState = (): OAuthDiscoveryState | undefined => this.#discovery;
  saveDiscoveryState = (state: OAuthDiscoveryState): void => void (this.#discovery = state);

  async redirectToAuthorization(url: URL): Promise<void> {
    this.visits.push(url);
    this.callback = await this.#visit(url);
  }
}

/** The 2.x client, from its first 401 to a working connection. */
export async function signIn(
  url: string,
  wallet: Wallet,
): Promise<Client & AsyncDisposable & { finishAuth(): Promise<void> }> {
  const open = () => new StreamableHTTPClientTransport(new URL(url), { authProvider: wallet });
  const client = new Client(CLIENT_INFO, { versionNegotiation: { mode: "auto" } });
  let transport = open();
  await turnedAway(client.connect(transport), UnauthorizedError);
  await transport.finishAuth(wallet.callback);
  await client.connect(transport = open());
  return Object.assign(client, {
    finishAuth: () => transport.finishAuth(wallet.callback),
    [Symbol.asyncDispose]: () => client.close(),
  });
}

/** The same with the 1.x client. */
export async function signInV1(url: string, wallet: Wallet): Promise<ClientV1 & AsyncDisposable> {
  type Transport = TransportV1 & Parameters<ClientV1["connect"]>[0];
  const open = () => new TransportV1(new URL(url), { authProvider: wallet as never }) as Transport;
  const first = open();
  await turnedAway(new ClientV1(CLIENT_INFO).connect(first), UnauthorizedV1);
  await first.finishAuth(wallet.callback.get("code") ?? "");
  const client = new ClientV1(CLIENT_INFO);
  await client.connect(open());
  return Object.assign(client, { [Symbol.asyncDispose]: () => client.close() });
}

/** A client throws its "unauthorized" once it has sent the user to the browser. */
async function turnedAway(connecting: Promise<void>, unauthorized: new () => Error): Promise<void> {
  try {
    await connecting;
  } catch (error) {
    if (error instanceof unauthorized) return;
    throw error;
  }
  throw new Error("The gateway let a client in without a token.");
}
