// MCP's stdio transport: one JSON message a line, within the limits.

import {
  isJSONRPCNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  ProtocolErrorCode,
  type RequestId,
  type Transport,
} from "@modelcontextprotocol/server";
import { LineSplitter } from "../net/lines.ts";
import { errorFrame, parseFrame, TRANSPORT_ERROR } from "./json_rpc.ts";
import type { Limits } from "../config/config.ts";

/**
 * One JSON-RPC frame a line. Unlike the SDK's stdio transport, it answers a bad line with its
 * error, and lets calls in flight finish when the input ends.
 */
export class LineTransport implements Transport {
  onmessage?: ((message: JSONRPCMessage) => void) | undefined;
  onclose?: (() => void) | undefined;

  readonly #output: WritableStreamDefaultWriter<Uint8Array>;
  readonly #encoder = new TextEncoder();
  /** The client's requests that we have not answered, and ours that it has not. */
  readonly #owed = new Set<RequestId>();
  readonly #awaited = new Set<RequestId>();
  readonly #finished = Promise.withResolvers<void>();
  #inputEnded = false;
  #written: Promise<void> = Promise.resolve();

  constructor(output: WritableStream<Uint8Array>, private readonly limits: Limits) {
    this.#output = output.getWriter();
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  /**
   * Resolves when the input has ended and each request has had its answer, or when no one reads the
   * output.
   */
  async serve(input: ReadableStream<Uint8Array>): Promise<void> {
    const lines = new LineSplitter(
      this.limits.bodyBytes,
      (line) => this.#receive(line),
      (bytes) => {
        const message =
          `The line is ${bytes} bytes, and limits.bodyBytes is ${this.limits.bodyBytes}.`;
        void this.#write(errorFrame(TRANSPORT_ERROR, message));
      },
    );
    for await (const chunk of input) {
      lines.push(chunk);
      await this.#written;
    }
    lines.end();
    this.#inputEnded = true;
    this.#windDown();
    await this.#finished.promise;
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (isJSONRPCRequest(message)) this.#awaited.add(message.id);
    else if ("id" in message && message.id !== undefined) this.#owed.delete(message.id);
    await this.#write(message);
    this.#windDown();
  }

  async close(): Promise<void> {
    await this.#written;
    this.onclose?.();
  }

  #write(message: JSONRPCMessage): Promise<void> {
    const line = this.#encoder.encode(`${JSON.stringify(message)}\n`);
    return this.#written = this.#output.write(line).catch(() => this.#finished.resolve());
  }

  #receive(line: string): void {
    const parsed = parseFrame(line, this.limits.jsonValues);
    if ("error" in parsed) return void this.#write(parsed.error);
    const { frame } = parsed;
    if (isJSONRPCRequest(frame)) {
      if (this.#owed.has(frame.id)) {
        return this.#refuse("This id belongs to a request that is still open.", frame);
      }
      if (frame.method !== "subscriptions/listen") this.#owed.add(frame.id);
    } else if (isJSONRPCNotification(frame)) {
      // A cancelled request gets no answer.
      if (frame.method === "notifications/cancelled") {
        this.#owed.delete(frame.params?.["requestId"] as RequestId);
      }
    } else if (isJSONRPCResponse(frame)) this.#awaited.delete(frame.id!);
    else {
      return this.#refuse(
        "Each line must be one JSON-RPC 2.0 request, notification or response.",
        frame,
      );
    }
    this.onmessage?.(frame);
  }

  #refuse(message: string, frame: unknown): void {
    void this.#write(errorFrame(ProtocolErrorCode.InvalidRequest, message, frame));
  }

  #windDown(): void {
    if (!this.#inputEnded) return;
    for (const id of this.#awaited) {
      this.#awaited.delete(id);
      this.onmessage?.({
        jsonrpc: "2.0",
        id,
        error: { code: TRANSPORT_ERROR, message: "The input has ended." },
      });
    }
    if (this.#owed.size === 0) this.#finished.resolve();
  }
}
