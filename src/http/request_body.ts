// Reads request bodies within the limits.

import { readText, TooLargeError } from "../net/body.ts";
import { HttpError } from "./http_error.ts";

export interface BodyLimits {
  maxBytes: number;
  seconds: number;
}

/** The rest of a refused body is never read, so the connection cannot serve another request. */
const CLOSE = { connection: "close" };

/** Reads a request's body within its limits of size and time, or throws the answer to give. */
export async function readBody(
  request: Request,
  { maxBytes, seconds }: BodyLimits,
): Promise<string> {
  const declared = request.headers.has("transfer-encoding")
    ? null
    : request.headers.get("content-length");
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    if (Number(declared) > maxBytes) throw new TooLargeError(maxBytes);
    return await new Promise<string>((resolve, reject) => {
      const tooSlow = `The body did not arrive within ${seconds} s (limits.uploadSeconds).`;
      timer = setTimeout(
        () => reject(new HttpError(408, "request_timeout", tooSlow, CLOSE)),
        seconds * 1000,
      );
      // The server reads no more than a declared length, so only a body without one needs counting.
      (declared === null ? readText(request.body, maxBytes) : request.text()).then(resolve, reject);
    });
  } catch (error) {
    if (error instanceof HttpError) throw error;
    if (!(error instanceof TooLargeError)) {
      throw new HttpError(400, "invalid_request", "The body could not be read.", CLOSE);
    }
    throw new HttpError(
      413,
      "content_too_large",
      `The body is larger than ${maxBytes} bytes. Send less.`,
      CLOSE,
    );
  } finally {
    clearTimeout(timer);
  }
}
