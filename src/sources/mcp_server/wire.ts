// The `fetch` under the SDK's client. It sends a request at most once, bounds the answer, and notes
// what became of each call.

import { Buffer } from "node:buffer";
import type { Progress, RequestOptions } from "@modelcontextprotocol/client";
import { FREE_BYTES } from "../../limits/byte_budget.ts";
import { Turns } from "../../limits/turns.ts";
import { Deadline } from "../../net/deadline.ts";
import { networkCause } from "../../net/outbound.ts";
import { PostClient } from "../../net/post_client.ts";
import { TransientMap } from "../../net/transient_map.ts";

/** It ties a request of the SDK to its `Exchange`, and is not sent. */
const EXCHANGE_HEADER = "x-flowgate-exchange";
/** A large answer takes memory before it can be counted, so only a few are read at a time. */
const LARGE_ANSWERS_AT_ONCE = 2;
const NO_BODY = [204, 205, 304];
/** For each request that is no call. The SDK would wait for ever on a notification. */
export const REQUEST_MS = 10_000;
const ENDED = "the call has ended";
const EVENT_END = /\n\r?\n$/;

interface ExchangeListener {
  readonly onProgress: (progress: Progress) => void;
  readonly onTooLarge: () => void;
  /** Called when its stream of events has ended for good, with or without an answer. */
  readonly onStreamEnd: () => void;
}

/** What is known of one request. The SDK's errors do not say whether it was sent. */
export class Exchange {
  /** Whether the server may have acted on it. */
  mayHaveArrived = false;
  status: number | undefined;
  /** Why its connection failed. */
  cause: string | undefined;
  /** Where its stream of events has got to. The SDK resumes it from there. */
  lastEvent: { readonly session: object; readonly id: string } | undefined;
  /** The request that has taken over its stream. */
  resumedBy: Exchange | undefined;
  isAbandoned = false;
  /** Set while its request is open. */
  fail: ((error: unknown) => void) | undefined;

  constructor(readonly listener?: ExchangeListener) {}

  get isOpen(): boolean {
    return (this.resumedBy ?? this).fail !== undefined;
  }

  abandon(): void {
    this.isAbandoned = true;
    (this.resumedBy ?? this).fail?.(new Error(ENDED));
  }
}

export class Wire {
  readonly #client: PostClient;
  readonly #origin: string;
  readonly #exchanges = new TransientMap<string, Exchange>();
  readonly #largeAnswers = new Turns(LARGE_ANSWERS_AT_ONCE);
  #serial = 0;

  constructor(url: string, caCertificates: string | undefined, private readonly maxBytes: number) {
    this.#origin = new URL(url).origin;
    this.#client = new PostClient(this.#origin, { "accept-encoding": "identity" }, caCertificates);
  }

  /** `send` must give the SDK these options. It keeps them past the call, so they hold only an id. */
  async follow<T>(exchange: Exchange, send: (options: RequestOptions) => Promise<T>): Promise<T> {
    const id = String(++this.#serial);
    this.#exchanges.set(id, exchange);
    try {
      return await send({
        headers: { [EXCHANGE_HEADER]: id },
        onprogress: (progress) => this.#exchanges.get(id)?.listener?.onProgress(progress),
      });
    } finally {
      this.#exchanges.delete(id);
    }
  }

  exchangeOf(headers: Readonly<Record<string, string>> | undefined): Exchange | undefined {
    return this.#exchanges.get(headers?.[EXCHANGE_HEADER] ?? "");
  }

  close(): void {
    this.#client.closeIdle();
  }

  /** `otherwise` takes note of the requests that `follow` does not know. */
  fetchFor(
    session: { readonly headers: Record<string, string> },
    otherwise: () => Exchange,
  ): (url: string | URL, init?: RequestInit) => Promise<Response> {
    return (url, init = {}) => {
      const headers = { ...session.headers };
      let id = "";
      // Deno's iterator sorts them again at each step.
      (init.headers as Headers).forEach((text, name) => {
        if (name === EXCHANGE_HEADER) id = text;
        else headers[name] = text;
      });
      const send = (exchange: Exchange, limitMs?: number): Promise<Response> =>
        this.#send(url instanceof URL ? url : new URL(url), init, headers, exchange, limitMs);
      if (init.method === "GET") {
        const resumed = this.#resume(session, headers["last-event-id"]);
        // Any other stream is for the server's own requests and notices, none of which is relayed.
        return resumed ? send(resumed) : Promise.resolve(new Response(null, { status: 405 }));
      }
      if (!id) return send(otherwise(), REQUEST_MS);
      const exchange = this.#exchanges.get(id);
      // It may have ended while the SDK prepared its request, and nothing would cancel it later.
      return exchange && !exchange.isAbandoned ? send(exchange) : Promise.reject(new Error(ENDED));
    };
  }

  /** It ends with its call. Its status is its own, as that says nothing of whether the call ran. */
  #resume(session: object, eventId: string | undefined): Exchange | undefined {
    const call = this.#exchanges.values()
      .find(({ lastEvent }) => lastEvent?.session === session && lastEvent.id === eventId);
    return call && (call.resumedBy = new Exchange(call.listener));
  }

  #send(
    url: URL,
    { method = "GET", body, signal }: RequestInit,
    headers: Record<string, string>,
    exchange: Exchange,
    limitMs: number | undefined,
  ): Promise<Response> {
    if (url.origin !== this.#origin) return Promise.reject(new Error("it redirects elsewhere"));
    if (signal?.aborted) return Promise.reject(signal.reason);
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    let head: ResponseInit & { status: number };
    let stream: ReadableStreamDefaultController<Uint8Array> | undefined;
    let turn: Promise<() => void> | undefined;
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    /** Those that the SDK cannot pass on yet. */
    let heldBytes = 0;

    const endTurn = (): void => {
      void turn?.then((end) => end());
      [turn, heldBytes] = [undefined, 0];
    };
    const end = (): void => {
      abandon();
      deadline?.cancel();
      exchange.fail = undefined;
      signal?.removeEventListener("abort", onAbort);
      endTurn();
    };
    const fail = (error: unknown): void => {
      end();
      reject(error);
      stream?.error(error);
      stream = undefined;
    };
    const onAbort = (): void => fail(signal?.reason);
    const deadline = limitMs === undefined ? undefined : new Deadline(limitMs, () => {
      fail(new Error(`it gave no answer within ${limitMs / 1000} s`));
    });
    exchange.mayHaveArrived = true;
    const abandon = this.#client.send(
      method,
      url.pathname + url.search,
      headers,
      body as string | undefined,
      {
        onHead(status, named): void {
          exchange.status = status;
          head = { status, headers: [...named] };
          if (!named.get("content-type")?.includes("text/event-stream") || status !== 200) return;
          const events = new ReadableStream({ start: (own) => void (stream = own), cancel: end });
          resolve(new Response(events, head));
        },
        onData: (chunk): void => {
          if ((bytes += chunk.length) > this.maxBytes) {
            exchange.listener?.onTooLarge();
            return fail(new Error(`its answer is larger than ${this.maxBytes} bytes`));
          }
          const copy = Buffer.from(chunk);
          heldBytes += copy.length;
          if (!stream) return void chunks.push(copy);
          // A long call must not keep its turn for notices that have been passed on.
          if (EVENT_END.test(copy.subarray(-3).toString("latin1"))) endTurn();
          stream.enqueue(copy);
        },
        pause: () => heldBytes > FREE_BYTES && !turn ? turn = this.#largeAnswers.take() : undefined,
        onEnd(): void {
          end();
          if (stream) return stream.close();
          if (head.status > 599) return reject(new Error(`it answered with status ${head.status}`));
          resolve(new Response(NO_BODY.includes(head.status) ? null : Buffer.concat(chunks), head));
        },
        onError(error, sent): void {
          exchange.mayHaveArrived = sent;
          exchange.cause = networkCause(error);
          fail(error);
        },
      },
    );
    exchange.fail = fail;
    signal?.addEventListener("abort", onAbort);
    return promise;
  }
}
