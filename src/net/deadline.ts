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

  constructor(milliseconds: number, readonly onPassed: () => void) {
    this.at = performance.now() + milliseconds;
    pending.add(this);
    ticker ??= setTimeout(tick, TICK_MS);
  }

  cancel(): void {
    pending.delete(this);
  }
}

function tick(): void {
  // Set first, so that a callback that throws leaves the others their turn.
  ticker = pending.size > 0 ? setTimeout(tick, TICK_MS) : undefined;
  const now = performance.now();
  for (const deadline of pending) {
    if (deadline.at > now) continue;
    pending.delete(deadline);
    deadline.onPassed();
  }
}
