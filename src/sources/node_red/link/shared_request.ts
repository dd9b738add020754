// One POST that carries several calls. Each ends by itself, as its answer comes.

import { type Answer, describeProblem, type JsonObject } from "../../../model.ts";
import { deliver } from "../../callbacks.ts";
import { failure, MAY_HAVE_RUN } from "../../source.ts";
import { postToNode, type StreamHandler } from "./flow_client.ts";
import type { CallEvent } from "./messages.ts";
import { type Destination, type NodeRedSession, notStarted, type Outgoing } from "./outgoing.ts";
import { type Refusal, STALE } from "./refusals.ts";

export const REDEPLOYED: Answer = failure(
  "lost",
  `Node-RED was redeployed or stopped during the call. ${MAY_HAVE_RUN}`,
);
const NO_ANSWER = failure("lost", `Node-RED ended the call with no answer. ${MAY_HAVE_RUN}`);
const CALLBACK_GRACE_MS = 2_000;
const NOT_TAKEN: Refusal = {
  code: "unexpected",
  message: "Node-RED keeps failing to take the call.",
  fix: "Run flowgate doctor.",
  isProof: true,
};

/** What a request needs from whoever sent it. */
export interface Sender {
  readonly destination: Destination;
  /** The requests under way. */
  readonly requests: Set<SharedRequest>;
  /** Sends a call again, to its own node. Only for one that is proved not to have started. */
  sendAgain(outgoing: Outgoing, why: Refusal): void;
  /** Tells a node that the call with this id must not start any more. */
  cancel(nodeId: string, id: string): void;
  /** No more calls go this way until a node has answered a handshake. */
  invalidateSession(): void;
  /** Resolves to true if Node-RED has not taken the request, and now never will. */
  withdraw(request: SharedRequest): Promise<boolean | undefined>;
}

export interface Envelope {
  /** The node whose route it goes to. */
  readonly receiver: string;
  readonly body: readonly string[];
  readonly number: number;
  readonly session: NodeRedSession;
}

export class SharedRequest implements StreamHandler {
  readonly sentAt: number = performance.now();
  readonly receiver: string;
  readonly number: number;
  readonly session: NodeRedSession;
  /** Whether the node is known to have it. */
  hasArrived = false;
  readonly #waiting = new Map<string, Outgoing>();
  readonly #abandon: () => void;
  /** False once a call has ended without the node knowing, so that the response will not end. */
  #endsByItself = true;
  #hasEnded = false;
  #isInquiring = false;

  constructor(private readonly sender: Sender, calls: readonly Outgoing[], envelope: Envelope) {
    this.receiver = envelope.receiver;
    this.number = envelope.number;
    this.session = envelope.session;
    for (const outgoing of calls) {
      const { call } = outgoing;
      this.#waiting.set(call.id, outgoing);
      call.mayHaveStarted = true;
      call.onEnd((outcome) => this.#forget(outgoing, outcome));
    }
    sender.requests.add(this);
    const { client, maxResultBytes } = sender.destination;
    this.#abandon = postToNode(client, this.receiver, envelope.body, maxResultBytes, this);
  }

  get waiting(): Outgoing[] {
    return [...this.#waiting.values()];
  }

  /** For a request that has had no answer: one that arrives as its node stops never gets any. */
  async inquire(): Promise<void> {
    if (this.#isInquiring) return;
    this.#isInquiring = true;
    const isWithdrawn = await this.sender.withdraw(this);
    this.#isInquiring = false;
    if (isWithdrawn) this.#sendAllAgain(NOT_TAKEN);
    else if (isWithdrawn === false) this.hasArrived = true;
  }

  endAll(outcome: Answer): void {
    for (const { call } of this.waiting) call.end(outcome);
    this.#close();
  }

  onAccepted(): void {
    this.hasArrived = true;
  }

  onEvent(event: JsonObject): void {
    const { id, as } = event as CallEvent;
    const outgoing = this.#waiting.get(id);
    if (!outgoing) return;
    const { call } = outgoing;
    if (as !== "progress" && as !== "log") this.#waiting.delete(call.id);
    if (as === "stopped") call.end(REDEPLOYED);
    else if (as === "started") call.end({ as, run: String(event["run"]) });
    else if (as === "stale") call.end(notStarted(STALE));
    else if (as === "late" || as === "elsewhere") {
      // It is still awaited here, so Node-RED's clock must have jumped.
      if (as === "late") this.sender.invalidateSession();
      call.onEnd(undefined);
      this.sender.sendAgain(outgoing, NOT_TAKEN);
    } else deliver(call, event, this.sender.destination.maxResultBytes);
    if (this.#waiting.size === 0 && !this.#endsByItself) this.#close();
  }

  onEnd(refusal?: Refusal): void {
    this.#hasEnded = true;
    if (this.#waiting.size === 0) return this.#close();
    if (!refusal) return this.#onEarlyEnd();
    if (refusal.code !== "too-large") this.sender.invalidateSession();
    if (refusal.isProof) this.#onRefused(refusal);
    else void this.#onUnclearEnd(refusal);
  }

  /** A proxy can pass a broken stream on as a whole one. Its flows then answer by callback. */
  #onEarlyEnd(): void {
    this.#endsByItself = false;
    setTimeout(() => this.endAll(NO_ANSWER), CALLBACK_GRACE_MS);
  }

  #onRefused(refusal: Refusal): void {
    const calls = this.waiting;
    const isTooLargeTogether = refusal.code === "too-large" && calls.length > 1;
    const isAway = refusal.code === "unreachable";
    for (const outgoing of calls) {
      // What one node says of itself says nothing of the others.
      const isOthers = outgoing.route.id !== this.receiver && !isAway;
      outgoing.solo ||= isTooLargeTogether;
      if (isOthers || isTooLargeTogether || refusal.code === "new-session") continue;
      outgoing.call.end(notStarted(refusal));
    }
    this.#sendAllAgain(refusal);
  }

  async #onUnclearEnd(refusal: Refusal): Promise<void> {
    const canAsk = !this.hasArrived;
    this.sender.destination.streams = undefined;
    if (canAsk && await this.sender.withdraw(this)) {
      // The cause may be one call's size: `http in` answers 500 to a body past apiMaxLength.
      for (const outgoing of this.#waiting.values()) outgoing.solo = true;
      return this.#sendAllAgain(refusal);
    }
    const cause = refusal.code === "unreachable" ? refusal.message : describeProblem(refusal);
    this.endAll(failure("lost", `${cause} ${MAY_HAVE_RUN}`));
  }

  #sendAllAgain(why: Refusal): void {
    const calls = this.waiting;
    this.#waiting.clear();
    this.#close();
    for (const outgoing of calls) {
      outgoing.call.onEnd(undefined);
      this.sender.sendAgain(outgoing, why);
    }
  }

  #forget({ call, route, takesTurns }: Outgoing, outcome: Answer): void {
    if (this.#waiting.delete(call.id)) {
      this.#endsByItself = false;
      const isCancelled = outcome.as === "failure" && outcome.code === "cancelled";
      // After a deploy it is told too, or it would count the call as timed out.
      const mustTell = outcome === REDEPLOYED || (isCancelled && (takesTurns || !this.hasArrived));
      if (mustTell) this.sender.cancel(route.id, call.id);
    }
    if (this.#waiting.size === 0 && !this.#endsByItself) this.#close();
  }

  #close(): void {
    this.sender.requests.delete(this);
    this.#abandon();
  }
}
