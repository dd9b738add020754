/**
 * Time-outs that are nearly always cancelled. `setTimeout` was a tenth of a short request's cost.
 */

const TICK_MS = 20;

const pending = new Set<Deadline>();
let ticker: ReturnType<typeof setTimeout> | undefined;

/** It never passes early, and up to 20 ms late. */
export class Deadline {
  /** By `performance.now()`. */
  readonly at: number;
  #onPassed: (() => void) | undefined;

  constructor(milliseconds: number, onPassed: () => void) {
    this.#onPassed = onPassed;
    this.at = performance.now() + milliseconds;
    pending.add(this);
    ticker ??= setTimeout(tick, TICK_MS);
  }

  cancel(): void {
    pending.delete(this);
    // The set holds on to its former members for a while: see `TransientMap`.
    this.#onPassed = undefined;
  }

  pass(): void {
    const onPassed = this.#onPassed;
    this.cancel();
    onPassed?.();
  }
}

function tick(): void {
  // Set first, so that a callback that throws leaves the others their turn.
  ticker = pending.size > 0 ? setTimeout(tick, TICK_MS) : undefined;
  const now = performance.now();
  for (const deadline of pending) if (deadline.at <= now) deadline.pass();
}
