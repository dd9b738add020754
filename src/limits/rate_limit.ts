// Limits how often something may happen.

import { LRUCache } from "lru-cache";

const MINUTE_MS = 60_000;
const MAX_KEYS = 20_000;

/** A token bucket for each key: a minute's worth at once, refilled evenly. */
export class RateLimit {
  readonly #buckets = new LRUCache<string, { tokens: number; at: number }>({ max: MAX_KEYS });

  constructor(private readonly now: () => number) {}

  /**
   * Takes `count` tokens and returns 0, or takes none and returns the seconds until there are
   * enough.
   */
  take(key: string, perMinute: number, count = 1): number {
    const now = this.now();
    let bucket = this.#buckets.get(key);
    if (!bucket) this.#buckets.set(key, bucket = { tokens: perMinute, at: now });
    bucket.tokens = Math.min(
      perMinute,
      bucket.tokens + Math.max(0, now - bucket.at) * perMinute / MINUTE_MS,
    );
    bucket.at = now;
    if (bucket.tokens < count) return Math.ceil((count - bucket.tokens) * 60 / perMinute);
    bucket.tokens -= count;
    return 0;
  }
}
