// Notices that an HTTP client has gone while its call runs.

import { Deadline } from "../net/deadline.ts";

/** Longer than calls wait under heavy load, which the watch would make heavier. */
const WATCH_AFTER_MS = 100;

export interface HangUpWatch {
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal;
  /** Call it when the call has ended. */
  readonly stop: () => void;
}

/**
 * Once `request.signal` has been read, Deno aborts it after the response too, which costs a quarter
 * of a short call's CPU time. So it is read only for a call that lasts.
 */
export function watchForHangUp(request: Request): HangUpWatch {
  const hangUp = new AbortController();
  const deadline = new Deadline(WATCH_AFTER_MS, () => {
    if (request.signal.aborted) hangUp.abort();
    else request.signal.addEventListener("abort", () => hangUp.abort());
  });
  return { signal: hangUp.signal, stop: () => deadline.cancel() };
}
