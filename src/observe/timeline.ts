/** The last hour of traffic, minute by minute, in a fixed amount of memory. */

import { type AuditListener, type CallRecord, hasEnded } from "./audit.ts";

export const TIMELINE_MINUTES = 60;
const MINUTE_MS = 60_000;

/** Durations are counted in steps that grow by 9%, from 0.1 ms to past the longest time-out. */
const SHORTEST_MS = 0.1;
const STEPS_PER_DOUBLING = 8;
const STEPS = 30 * STEPS_PER_DOUBLING;

export type Tone = "answered" | "failed" | "refused";

/** Undefined for an audit line that records a change, and no call or refusal. */
export function toneOf(
  { decision, outcome }: { decision?: unknown; outcome?: unknown },
): Tone | undefined {
  if (decision !== "allowed") return decision === "refused" ? "refused" : undefined;
  return outcome === "ok" || !hasEnded(outcome as CallRecord["outcome"]) ? "answered" : "failed";
}

export class Tally implements Record<Tone, number> {
  answered = 0;
  failed = 0;
  refused = 0;
  readonly #durations = new Uint32Array(STEPS);

  /** `start` is in milliseconds since the epoch. */
  constructor(readonly start: number) {}

  get total(): number {
    return this.answered + this.failed + this.refused;
  }

  time(durationMs: number): void {
    const step = Math.round(Math.log2(durationMs / SHORTEST_MS) * STEPS_PER_DOUBLING);
    this.#durations[Math.min(Math.max(step, 0), STEPS - 1)]!++;
  }

  /**
   * The milliseconds within which this share of the timed calls ended, to 5%. Undefined if there
   * were none.
   */
  quantile(share: number): number | undefined {
    let wanted = Math.ceil(share * this.#durations.reduce((sum, count) => sum + count, 0));
    if (wanted === 0) return undefined;
    return SHORTEST_MS *
      2 ** (this.#durations.findIndex((count) => (wanted -= count) <= 0) / STEPS_PER_DOUBLING);
  }

  static sum(tallies: readonly Tally[]): Tally {
    const sum = new Tally(tallies[0]?.start ?? 0);
    for (const tally of tallies) {
      sum.answered += tally.answered;
      sum.failed += tally.failed;
      sum.refused += tally.refused;
      tally.#durations.forEach((count, step) => sum.#durations[step]! += count);
    }
    return sum;
  }
}

export class Timeline implements AuditListener {
  readonly #ring: Tally[] = [];

  constructor(private readonly now: () => number) {}

  onCall(record: CallRecord): void {
    const tone = toneOf(record)!;
    const minute = this.at(this.now());
    minute[tone]++;
    if (tone !== "refused" && hasEnded(record.outcome)) minute.time(record.durationMs);
  }

  onRefusal(): void {
    this.at(this.now()).refused++;
  }

  /** The minute that holds this time. It takes the place of the one an hour before. */
  at(time: number): Tally {
    const minute = Math.floor(time / MINUTE_MS);
    const held = this.#ring[minute % TIMELINE_MINUTES];
    if (held?.start === minute * MINUTE_MS) return held;
    return this.#ring[minute % TIMELINE_MINUTES] = new Tally(minute * MINUTE_MS);
  }

  /** Oldest first. The last is the minute that is still running. */
  hourUpTo(now: number): Tally[] {
    return Array.from({ length: TIMELINE_MINUTES }, (_, index) => {
      return this.at(now - (TIMELINE_MINUTES - 1 - index) * MINUTE_MS);
    });
  }
}
