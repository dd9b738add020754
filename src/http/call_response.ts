// Sends the answer to a call: with early headers if it is slow, and piece by piece if it is large.

import type { Lease } from "../limits/byte_budget.ts";
import { Deadline } from "../net/deadline.ts";

/**
 * After this the headers go out. Clients and proxies give up on a silent request, and Deno notices
 * that a client has gone only once the response has begun.
 */
const BEGIN_AFTER_MS = 2_000;
const KEEP_ALIVE_MS = 10_000;
const PIECE_BYTES = 64 * 1024;
const EVENT_STREAM = "text/event-stream";

const encoder = new TextEncoder();

export interface SendOptions {
  /** Whether the client takes a stream of events. */
  streams: boolean;
  /** Released once the client has the whole answer, or has gone. */
  lease: Lease;
  /** How long the client may leave a piece unread. */
  sendSeconds: number;
}

export async function sendAnswer(
  answer: Promise<Response>,
  options: SendOptions,
): Promise<Response> {
  let deadline: Deadline | undefined;
  const prompt = await new Promise<Response | undefined>((resolve, reject) => {
    deadline = new Deadline(BEGIN_AFTER_MS, () => resolve(undefined));
    answer.then(resolve, reject);
  });
  deadline?.cancel();

  if (prompt && !options.lease.isHeld() && !isStream(prompt)) return prompt;
  if (prompt) return new Response(prompt.body && paced(prompt.body, options), prompt);
  return new Response(paced(lateBody(answer, options.streams), options), {
    headers: {
      "content-type": options.streams ? EVENT_STREAM : "application/json",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
    },
  });
}

function isStream({ headers }: Response): boolean {
  return headers.get("content-type") === EVENT_STREAM;
}

/** Keep-alives until the answer comes, and then the answer. */
function lateBody(answer: Promise<Response>, streams: boolean): ReadableStream<Uint8Array> {
  let timer: ReturnType<typeof setInterval> | undefined;
  let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  let ending = "";
  return new ReadableStream<Uint8Array>({
    async start(controller): Promise<void> {
      const say = (text: string): void => controller.enqueue(encoder.encode(text));
      if (streams) {
        say(": keepalive\n\n");
        timer = setInterval(say, KEEP_ALIVE_MS, ": keepalive\n\n");
      }
      const response = await answer.finally(() => clearInterval(timer));
      reader = response.body?.getReader();
      if (!streams || isStream(response)) return;
      say("event: message\ndata: ");
      ending = "\n\n";
    },
    async pull(controller): Promise<void> {
      const { value } = await reader?.read() ?? {};
      if (value) return controller.enqueue(value);
      if (ending) controller.enqueue(encoder.encode(ending));
      controller.close();
    },
    cancel(): Promise<void> | undefined {
      clearInterval(timer);
      return reader?.cancel();
    },
  }, { highWaterMark: 0 });
}

/** Hands the server one piece at a time, which shows whether the client is reading. */
function paced(
  body: ReadableStream<Uint8Array>,
  { lease, sendSeconds }: SendOptions,
): ReadableStream<Uint8Array> {
  const reader = body.getReader();
  let unsent: Uint8Array = new Uint8Array();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const end = (): void => {
    clearTimeout(timer);
    unsent = new Uint8Array();
    lease.release();
    reader.cancel().catch(() => {});
  };
  const awaitReader = (controller: ReadableStreamDefaultController): void => {
    timer = setTimeout(() => {
      end();
      controller.error(new Error("The client does not read its answer"));
    }, sendSeconds * 1000);
  };
  return new ReadableStream<Uint8Array>({
    start: awaitReader,
    async pull(controller): Promise<void> {
      clearTimeout(timer);
      while (unsent.length === 0) {
        const { value } = await reader.read().catch((error: unknown) => {
          end();
          throw error;
        });
        if (!value) {
          end();
          return controller.close();
        }
        unsent = value;
      }
      // A copy, because a view would keep the whole answer alive while the socket is full.
      controller.enqueue(unsent.slice(0, PIECE_BYTES));
      unsent = unsent.subarray(PIECE_BYTES);
      awaitReader(controller);
    },
    cancel: end,
  }, { highWaterMark: 0 });
}
