// The connections to one MCP server. No two callers share one, because a server may keep state in it.

import {
  Client,
  type jsonSchemaValidator,
  type Request,
  specTypeSchemas,
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions,
} from "@modelcontextprotocol/client";
import { LRUCache } from "lru-cache";
import type { McpServer } from "../../config/mcp_servers.ts";
import { VIEW_MIME_TYPE } from "../../model.ts";
import { MINUTE_MS } from "../../net/time.ts";
import { VERSION } from "../../version.ts";
import { Exchange, REQUEST_MS, type Wire } from "./wire.ts";

const MAX_SESSIONS = 500;
const IDLE_MS = 10 * MINUTE_MS;
const TAKES_VIEWS = {
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [VIEW_MIME_TYPE] } },
};

/** The gateway checks each result against its own copy of the schema. */
const NO_VALIDATION: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

/** The SDK's client would wait for an answer after the stream that was to carry it has ended. */
class Transport extends StreamableHTTPClientTransport {
  constructor(
    url: URL,
    options: StreamableHTTPClientTransportOptions,
    private readonly wire: Wire,
    private readonly session: Session,
  ) {
    super(url, options);
  }

  override send(
    ...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>
  ): Promise<void> {
    const exchange = this.wire.exchangeOf(options?.headers);
    if (!exchange) return super.send(message, options);
    // The wire ends a call's request, which costs less than to join its signal to the session's.
    const { requestSignal: _, ...others } = options!;
    return super.send(message, {
      ...others,
      onRequestStreamEnd: () => exchange.listener?.onStreamEnd(),
      onresumptiontoken: (id) => exchange.lastEvent = { session: this.session, id },
    });
  }
}

/** Left to find a result's schema itself, the SDK builds and discards an error for each request. */
class ToolClient extends Client {
  override request(request: Request, ...rest: unknown[]): Promise<never> {
    if (request.method === "tools/call") rest.unshift(specTypeSchemas.CallToolResult);
    return Reflect.apply(super.request, this, [request, ...rest]);
  }
}

export class Session {
  /** Its latest request that is no call, such as the handshake. */
  latest: Exchange = new Exchange();
  /** Rejects if the server cannot be met. */
  readonly ready: Promise<Client>;
  readonly #client: Client;
  readonly #transport: StreamableHTTPClientTransport;
  #users = 0;
  #isRetired = false;

  /** `headers` are replaced when their token is renewed. */
  constructor({ url, views }: McpServer, public headers: Record<string, string>, wire: Wire) {
    const fetch = wire.fetchFor(this, () => this.latest = new Exchange());
    this.#transport = new Transport(new URL(url), { fetch }, wire, this);
    // It declares neither sampling nor elicitation, so the server is told no if it asks.
    this.#client = new ToolClient({ name: "flowgate", version: VERSION }, {
      capabilities: views ? TAKES_VIEWS : {},
      versionNegotiation: { mode: "auto" },
      inputRequired: { autoFulfill: false },
      jsonSchemaValidator: NO_VALIDATION,
    });
    this.ready = this.#client.connect(this.#transport, { timeout: REQUEST_MS })
      .then(() => this.#client);
  }

  /** Whether the server keeps it, and so can forget it. */
  get hasId(): boolean {
    return this.#transport.sessionId !== undefined;
  }

  /** It stays open until the result is disposed of. */
  use(): Disposable {
    this.#users++;
    return {
      [Symbol.dispose]: () => void (--this.#users === 0 && this.#isRetired && this.#close()),
    };
  }

  retire(): void {
    this.#isRetired = true;
    if (this.#users === 0) void this.#close();
  }

  async #close(): Promise<void> {
    await this.#transport.terminateSession().catch(() => {});
    await this.#client.close();
  }
}

export class Sessions {
  readonly #open = new LRUCache<string, Session>({
    max: MAX_SESSIONS,
    ttl: IDLE_MS,
    updateAgeOnGet: true,
    dispose: (session) => session.retire(),
  });

  constructor(private readonly server: McpServer, private readonly wire: Wire) {}

  /** `holder` says whose it is. */
  of(holder: string, headers: Record<string, string>): Session {
    const session = this.#open.get(holder) ?? new Session(this.server, headers, this.wire);
    session.headers = headers;
    this.#open.set(holder, session);
    return session;
  }

  /** The holder's next call makes a new one. */
  drop(holder: string, session: Session): void {
    if (this.#open.peek(holder) === session) this.#open.delete(holder);
  }

  closeIdle(): void {
    this.#open.purgeStale();
  }

  closeAll(): void {
    this.#open.clear();
  }
}
