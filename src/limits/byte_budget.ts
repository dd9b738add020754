// Caps the memory that large requests and results take while they are on their way.

import type { Limits } from "../config/config.ts";

/** What each request may hold without being counted, so that small calls are never refused. */
export const FREE_BYTES = 64 * 1024;
const DEFAULT_BYTES = 64 * 1024 * 1024;

export function bytesInFlight({ bytesInFlight, bodyBytes, resultBytes }: Limits): number {
  return bytesInFlight ?? Math.max(DEFAULT_BYTES, 8 * Math.max(bodyBytes, resultBytes));
}

/** One request's share. */
export interface Lease {
  /** Whether anything is counted. */
  readonly isHeld: () => boolean;
  /** False, and nothing is taken, if there is no room. */
  readonly reserve: (bytes: number) => boolean;
  /** For good: what is reserved afterwards is not counted, as nobody is left to send it to. */
  readonly release: () => void;
}

export class ByteBudget {
  readonly #byCaller = new Map<string, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  /** One caller may hold half of `max`, and so cannot lock the others out. */
  lease(caller: string, max: number): Lease {
    let reserved = 0;
    let isReleased = false;
    const counted = (bytes: number): number => Math.max(0, bytes - FREE_BYTES);
    return {
      isHeld: () => counted(reserved) > 0,
      reserve: (bytes) => {
        if (isReleased) return true;
        const more = counted(reserved + bytes) - counted(reserved);
        if (more > 0) {
          const ofCaller = this.#byCaller.get(caller) ?? 0;
          if (ofCaller + more > max / 2 || this.#total + more > max) return false;
          this.#add(caller, more);
        }
        reserved += bytes;
        return true;
      },
      release: () => {
        if (counted(reserved) > 0) this.#add(caller, -counted(reserved));
        reserved = 0;
        isReleased = true;
      },
    };
  }

  #add(caller: string, bytes: number): void {
    this.#total += bytes;
    const held = (this.#byCaller.get(caller) ?? 0) + bytes;
    if (held === 0) this.#byCaller.delete(caller);
    else this.#byCaller.set(caller, held);
  }
}
