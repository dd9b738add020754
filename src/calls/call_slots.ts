// The limits on calls in flight: for each caller, for each backend, and in all.

import type { Limits } from "../config/config.ts";
import { Slots } from "../limits/slots.ts";
import type { Backend } from "../sources/source.ts";

export interface SlotRequest {
  /** A server and a `sub`. */
  caller: string;
  /** Where the call goes, if the gateway has several. */
  backend: Backend | undefined;
}

export class CallSlots {
  readonly #byCaller = new Slots();
  readonly #byBackend = new Slots();

  get total(): number {
    return this.#byCaller.total;
  }

  /** Undefined if the slot is taken. Otherwise the limit that is reached, in words. */
  take({ caller, backend }: SlotRequest, limits: Limits): string | undefined {
    const { callsPerCaller, callsInFlight } = limits;
    const slot = this.#byCaller.take(caller, callsPerCaller, callsInFlight);
    if (slot === "key-full") return `limits.callsPerCaller is ${callsPerCaller}`;
    if (slot === "all-full") return `limits.callsInFlight is ${callsInFlight}`;
    if (!backend) return undefined;
    // Those that are frozen must leave room for the others.
    const others = this.#byBackend.total - this.#byBackend.heldBy(backend.key);
    const share = Math.ceil((callsInFlight - others) / 2);
    if (this.#byBackend.take(backend.key, share, Infinity) === "taken") return undefined;
    this.#byCaller.release(caller);
    return `one ${backend.noun} may have ${share}, half of what the others leave of limits.callsInFlight`;
  }

  release({ caller, backend }: SlotRequest): void {
    this.#byCaller.release(caller);
    if (backend) this.#byBackend.release(backend.key);
  }
}
