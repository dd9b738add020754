// Lists and calls the tools of one MCP server. A call is sent again only with proof that it did not run.

import {
  type Client,
  isSpecType,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  type Tool,
} from "@modelcontextprotocol/client";
import * as z from "zod";
import type { Config } from "../../config/config.ts";
import type { McpServer } from "../../config/mcp_servers.ts";
import { type Answer, type JsonObject, messageOf, ProblemError } from "../../model.ts";
import { Deadline } from "../../net/deadline.ts";
import type { OpenCall } from "../open_calls.ts";
import { failure, MAY_HAVE_RUN, notRun, tooLarge } from "../source.ts";
import { toolAnswer, viewAnswer } from "./results.ts";
import { Sessions } from "./sessions.ts";
import { Exchange, REQUEST_MS, Wire } from "./wire.ts";

const LIST_MS = 20_000;
const MAX_LIST_PAGES = 50;
const MAX_LIST_BYTES = 1024 * 1024;
/** So that a malformed tool hides no other. In MCP 2026-07-28 the SDK refuses the whole page. */
const LIST_PAGE = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const MAX_QUOTE = 300;
/** The specification has 404 for a session that is gone. Many servers answer 400, in such words. */
const SESSION_GONE = /session[ _-]?id|(valid|unknown) session|session not found|server not init/i;
/** A proxy gives 408 and 499 for a request that it has passed on. The others may follow a run. */
const PROVES_NOTHING = [303, 400, 408, 499];
/** How long a stream may stay open after its answer. One that ends keeps its connection for reuse. */
const LINGER_MS = 1_000;
/** Longer than any tool's time-out, which is the one that counts. */
const NEVER_MS = 2 ** 31 - 1;

/** Whose session a request goes in, and what it says of them. */
export interface Identity {
  readonly holder: string;
  readonly headers: Record<string, string>;
}

export class Link {
  readonly #name: string;
  readonly #wires: Record<"lists" | "calls", Wire>;
  readonly #lists: Sessions;
  readonly #calls: Sessions;
  readonly #maxBytes: number;

  constructor(private readonly server: McpServer, { caCertificates, limits }: Config) {
    this.#name = `The MCP server ${server.key}`;
    this.#maxBytes = limits.resultBytes;
    this.#wires = {
      lists: new Wire(server.url, caCertificates, MAX_LIST_BYTES),
      calls: new Wire(server.url, caCertificates, limits.resultBytes),
    };
    this.#lists = new Sessions(server, this.#wires.lists);
    this.#calls = new Sessions(server, this.#wires.calls);
  }

  /** Throws `ProblemError`. */
  async list({ holder, headers }: Identity, mayRepeat = true): Promise<Tool[]> {
    this.#calls.closeIdle();
    const session = this.#lists.of(holder, headers);
    using _ = session.use();
    try {
      return await readList(await session.ready);
    } catch (error) {
      const { latest } = session;
      // A list can be read twice, so it needs no proof.
      const isForgotten = session.hasId && [400, 404].includes(latest.status ?? 0);
      this.#lists.drop(holder, session);
      if (isForgotten && mayRepeat) return await this.list({ holder, headers }, false);
      const { setting } = this.server;
      const fix = isRefusal(latest)
        ? `Check ${setting}.headers, or its connection.`
        : `Check that it runs, and that ${setting}.url is its address for Streamable HTTP.`;
      const message = `${this.#name} cannot be read: ${causeOf(latest, error)}.`;
      throw new ProblemError("mcp-server", message, fix);
    }
  }

  /** Ends `call` with the answer. */
  callTool(
    call: OpenCall,
    identity: Identity,
    toolDefinition: Tool,
    args: JsonObject,
  ): Promise<void> {
    const params = { name: toolDefinition.name, arguments: args };
    return this.#send(
      call,
      identity,
      (client, options) => client.callTool(params, { ...options, toolDefinition }),
      toolAnswer,
    );
  }

  /** Ends `call` with the view at `uri`, under the gateway's address for it. */
  readView(call: OpenCall, identity: Identity, uri: string, servedUri: string): Promise<void> {
    return this.#send(
      call,
      identity,
      (client, options) => client.readResource({ uri }, { ...options, cacheMode: "bypass" }),
      (result) => viewAnswer(result, servedUri),
    );
  }

  stop(): void {
    this.#lists.closeAll();
    this.#calls.closeAll();
    for (const wire of Object.values(this.#wires)) wire.close();
  }

  async #send<Result>(
    call: OpenCall,
    identity: Identity,
    request: (client: Client, options: RequestOptions) => Promise<Result>,
    toAnswer: (result: Result) => Answer,
    mayRepeat = true,
  ): Promise<void> {
    const session = this.#calls.of(identity.holder, identity.headers);
    using _ = session.use();
    let client: Client;
    try {
      client = await session.ready;
    } catch (error) {
      this.#calls.drop(identity.holder, session);
      return call.end(this.#notTaken(session.latest, error));
    }
    if (!call.isOpen) return;

    const exchange: Exchange = new Exchange({
      onProgress: (progress) => call.notify({ ...progress, as: "progress" }),
      onTooLarge: () => call.end(tooLarge("too many", this.#maxBytes)),
      // An answer that the stream did carry is still on its way through the SDK.
      onStreamEnd: () =>
        setTimeout(() => call.isOpen && call.end(this.#lost(exchange, "its answer broke off"))),
    });
    const ending = new AbortController();
    let hasAnswer = false;
    call.mayHaveStarted = true;
    call.onEnd(() => {
      if (hasAnswer) {
        return void (exchange.isOpen && new Deadline(LINGER_MS, () => exchange.abandon()));
      }
      // The SDK tells the server, in the way of its revision.
      ending.abort();
      exchange.abandon();
    });
    try {
      const result = await this.#wires.calls.follow(
        exchange,
        (options) => request(client, { ...options, signal: ending.signal, timeout: NEVER_MS }),
      );
      hasAnswer = true;
      call.end(toAnswer(result));
    } catch (error) {
      if (!call.isOpen) return;
      hasAnswer = true;
      const { status } = exchange;
      const mayBeGone = session.hasId && (status === 400 || status === 404);
      if (mayBeGone) this.#calls.drop(identity.holder, session);
      const isGone = mayBeGone && (status === 404 || SESSION_GONE.test(messageOf(error)));
      if (!isGone) return call.end(this.#failed(exchange, error));
      call.mayHaveStarted = false;
      if (mayRepeat) await this.#send(call, identity, request, toAnswer, false);
      else call.end(this.#notTaken(exchange, error));
    }
  }

  #failed(exchange: Exchange, error: unknown): Answer {
    if (error instanceof ProtocolError) return { as: "error", message: error.message };
    const { mayHaveArrived, status = 0 } = exchange;
    const isTurnedAway = status >= 300 && status < 500 && !PROVES_NOTHING.includes(status);
    if (!mayHaveArrived || isTurnedAway) return this.#notTaken(exchange, error);
    if (error instanceof SdkError && error.code === SdkErrorCode.UnsupportedResultType) {
      return {
        as: "error",
        message: `${this.#name} asked for input, which flowgate does not relay.`,
      };
    }
    return this.#lost(exchange, error);
  }

  #notTaken(exchange: Exchange, error: unknown): Answer {
    const cause = causeOf(exchange, error);
    return exchange.status === undefined
      ? notRun("unreachable", `${this.#name} cannot be reached: ${cause}.`)
      : notRun("refused", `${this.#name} did not take the call: ${cause}.`);
  }

  #lost(exchange: Exchange, error: unknown): Answer {
    return failure(
      "lost",
      `${this.#name} gave no answer: ${causeOf(exchange, error)}. ${MAY_HAVE_RUN}`,
    );
  }
}

/** The SDK's `listTools` prints to the console, in the server's words and on stdio's channel. */
async function readList(client: Client): Promise<Tool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const options = { signal: AbortSignal.timeout(LIST_MS), timeout: REQUEST_MS };
  const pages: Tool[][] = [];
  let cursor: string | undefined;
  while (pages.length < MAX_LIST_PAGES) {
    const request = { method: "tools/list", params: cursor ? { cursor } : {} };
    const { tools, nextCursor } = await client.request(request, LIST_PAGE, options);
    pages.push(tools.filter(isSpecType.Tool) as Tool[]);
    if (!nextCursor || nextCursor === cursor) return pages.flat();
    cursor = nextCursor;
  }
  throw new Error(`its list has more than ${MAX_LIST_PAGES} pages`);
}

function isRefusal({ status }: Exchange): boolean {
  return status === 401 || status === 403;
}

/** It never quotes an error page, which may repeat the request's headers. */
function causeOf(exchange: Exchange, error: unknown): string {
  const { cause, status = 0 } = exchange;
  if (isRefusal(exchange)) return `it does not accept the gateway's sign-in (status ${status})`;
  if (status >= 300) return `it answered with status ${status}`;
  if (cause) return cause;
  const message = messageOf(error);
  if (message.length <= MAX_QUOTE) return message.replace(/\.$/, "");
  // Half of a secret would not be masked.
  return `${message.slice(0, MAX_QUOTE).replace(/\S*$/, "")}…`;
}
