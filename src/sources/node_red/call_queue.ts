// Gathers the calls that are ready together into shared requests.

import { setImmediate } from "node:timers";
import type { Route } from "../source.ts";
import { type Destination, type Outgoing, SharedRequest } from "./shared_request.ts";

const MAX_SHARED_CHARACTERS = 256 * 1024;

/**
 * Node-RED's HTTP stack is most of what a call costs, so calls to one node that are ready in the
 * same turn of the event loop share a request. None waits for company.
 */
export class CallQueue {
  #ready = new Map<Route, Outgoing[]>();

  constructor(private readonly destination: Destination) {}

  add(route: Route, outgoing: Outgoing): void {
    if (this.#ready.size === 0) setImmediate(() => this.#send());
    const calls = this.#ready.get(route);
    if (calls) calls.push(outgoing);
    else this.#ready.set(route, [outgoing]);
  }

  #send(): void {
    const ready = this.#ready;
    this.#ready = new Map();
    for (const [route, calls] of ready) {
      for (const share of inShares(calls.filter(({ call }) => call.isOpen))) {
        new SharedRequest(this.destination, route, share);
      }
    }
  }
}

function* inShares(calls: readonly Outgoing[]): Generator<Outgoing[]> {
  let share: Outgoing[] = [];
  let size = 0;
  for (const outgoing of calls) {
    if (share.length > 0 && size + outgoing.json.length > MAX_SHARED_CHARACTERS) {
      yield share;
      share = [];
      size = 0;
    }
    share.push(outgoing);
    size += outgoing.json.length;
  }
  if (share.length > 0) yield share;
}
