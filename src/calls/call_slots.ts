// The limits on calls in flight: for each caller, for each Node-RED, and in all.

import type { Limits } from "../config/config.ts";
import { Slots } from "../limits/slots.ts";

export interface SlotRequest {
  /** A server and a `sub`. */
  caller: string;
  /** The key of the Node-RED, if the gateway has several. */
  nodeRed: string | undefined;
}

export class CallSlots {
  readonly #byCaller = new Slots();
  readonly #byNodeRed = new Slots();

  get total(): number {
    return this.#byCaller.total;
  }

  /** Undefined if the slot is taken. Otherwise the limit that is reached, in words. */
  take({ caller, nodeRed }: SlotRequest, limits: Limits): string | undefined {
    const { callsPerCaller, callsInFlight } = limits;
    const slot = this.#byCaller.take(caller, callsPerCaller, callsInFlight);
    if (slot === "key-full") return `limits.callsPerCaller is ${callsPerCaller}`;
    if (slot === "all-full") return `limits.callsInFlight is ${callsInFlight}`;
    // One that is frozen must leave room for the others.
    const share = Math.ceil(callsInFlight / 2);
    if (!nodeRed || this.#byNodeRed.take(nodeRed, share, Infinity) === "taken") return undefined;
    this.#byCaller.release(caller);
    return `one Node-RED may have ${share}, half of limits.callsInFlight`;
  }

  release({ caller, nodeRed }: SlotRequest): void {
    this.#byCaller.release(caller);
    if (nodeRed) this.#byNodeRed.release(nodeRed);
  }
}
