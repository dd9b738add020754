// `mcp-wait`: keeps a call while a device answers on another wire.

import type { NoReplyReason } from "../../link/messages.ts";
import { causeOf } from "./gateways.ts";
import { type Claim, ReplyKeys } from "./reply_keys.ts";
import { Responder } from "./responder.ts";
import type { Message, RunningNode, Sandbox, Timer } from "./sandbox.ts";
import { lineOf } from "./streams.ts";
import { marginOf } from "./turns.ts";

const TICK_MS = 25;
/** A reply takes a turn of the event loop for each node on its way here, however long that lasts. */
const TURNS_FOR_A_REPLY = 12;
const DEFAULT_SECONDS = { timeout: 10, rest: 0.2 };
const MAX_SECONDS = 86_400;
/** What tells of the call or its caller, and so must not reach the device. */
const OF_THE_CALL = /^(_mcp.*|mcp|jwtClaims)$/;

interface Kept {
  readonly id: string;
  /** Undefined once the call has ended. */
  message: Message | undefined;
  /** Undefined while it is in the queue. */
  sentAt?: number;
}

/** Its function node's outputs lead to the device, to the flow, to an `http request`, and to the status. */
export function startWaitNode(sandbox: Sandbox): RunningNode {
  return new WaitNode(sandbox);
}

class WaitNode implements RunningNode {
  readonly #nodeId: string;
  readonly #match: string;
  readonly #timeoutMs: number;
  readonly #restMs: number;
  readonly #keys: ReplyKeys;
  readonly #responder: Responder;
  readonly #kept = new Map<Claim, Kept>();
  #timer: Timer;
  #tickAt = 0;
  #isReleasing = false;

  constructor(private readonly sandbox: Sandbox) {
    const millisecondsOf = (name: keyof typeof DEFAULT_SECONDS): number =>
      Number(String(sandbox.setting(name) ?? "").trim() || DEFAULT_SECONDS[name]) * 1000;
    this.#nodeId = String(sandbox.setting("NR_SUBFLOW_ID"));
    this.#match = String(sandbox.setting("match") ?? "").trim() || "topic";
    this.#timeoutMs = millisecondsOf("timeout");
    this.#restMs = millisecondsOf("rest");
    this.#keys = sandbox.hub.replyKeys ??= new ReplyKeys();
    this.#responder = new Responder(sandbox, "mcp-wait", {
      post: (request) => sandbox.send([null, null, request]),
      setStatus: (payload) => sandbox.send([null, null, null, { payload }]),
    });
  }

  receive(message: Message): void {
    const id = message["_mcpCallId"];
    if (message["_mcpCallback"]) this.#responder.takeResponse(message);
    else if (typeof id === "string") this.#takeCall(id, message);
    else if (message["retain"] !== true) this.#takeReply(message);
  }

  /** The claims of calls that were sent stay, because their replies may still come. */
  stop(): void {
    // All leave the queue first, as the end of one call can start another.
    for (const claim of this.#kept.keys()) this.#keys.withdraw(claim);
    for (const [claim, { sentAt }] of this.#kept) {
      this.#fail(claim, sentAt === undefined ? "redeployed-unsent" : "redeployed");
    }
  }

  #takeCall(id: string, message: Message): void {
    const { replyKey, _mcpReply: reply } = message;
    const key = keyOf(replyKey);
    const hasBadKey = key === undefined && replyKey != null && replyKey !== "";
    const mistake = hasBadKey ? "Set msg.replyKey to a text or a number." : this.#mistakeInFields();
    if (mistake) {
      this.#responder.showProblem(mistake.slice(0, -1), "The call was not sent.");
      const text = `The flow's mcp-wait node cannot send the call. ${mistake}`;
      return this.#responder.send(id, reply, lineOf({ id, as: "error", message: text }), "error");
    }
    this.#responder.clearProblem();
    const claim = this.#claimOn(key);
    this.#kept.set(claim, { id, message });
    if (!this.#keys.add(claim)) this.#fail(claim, "queue-full");
    this.#timer ??= this.#nextTick(this.sandbox.now());
  }

  #nextTick(now: number): Timer {
    this.#tickAt = now + TICK_MS;
    return this.sandbox.setTimeout(this.#tick, TICK_MS);
  }

  /** A claim outlasts its call, so it is made where it cannot hold on to the message. */
  #claimOn(key: string | undefined): Claim {
    const claim: Claim = { nodeId: this.#nodeId, key, until: 0, take: () => this.#send(claim) };
    return claim;
  }

  #mistakeInFields(): string | undefined {
    const max = MAX_SECONDS * 1000;
    if (!(this.#timeoutMs > 0 && this.#timeoutMs <= max)) return "Set Time-out to seconds above 0.";
    if (!(this.#restMs >= 0 && this.#restMs <= max)) return "Set Rest to a number of seconds.";
    return this.sandbox.isProperty(this.#match) ? undefined : "Set Match to a property of msg.";
  }

  #send(claim: Claim): boolean {
    const { sandbox } = this;
    const kept = this.#kept.get(claim)!;
    const now = sandbox.now();
    if (!sandbox.hub.running?.wanted(kept.id, now)) {
      this.#drop(claim);
      return false;
    }
    kept.sentAt = now;
    claim.until = now + 2 * this.#timeoutMs;
    const own = Object.entries(kept.message!).filter(([name]) => !OF_THE_CALL.test(name));
    try {
      sandbox.send([sandbox.clone(Object.fromEntries(own))]);
    } catch (error) {
      sandbox.warn(`mcp-wait: a message cannot be copied: ${causeOf(error)}`);
    }
    return true;
  }

  #takeReply(reply: Message): void {
    const { sandbox } = this;
    const claim = this.#keys.holder(this.#nodeId, keyOf(sandbox.propertyOf(reply, this.#match)));
    const kept = claim && this.#kept.get(claim);
    if (!kept) return;
    const now = sandbox.now();
    // The same reply may come twice, or still be on its way to another mcp-wait.
    claim.until = now + this.#restMs;
    if (!kept.message || !sandbox.hub.running?.wanted(kept.id, now)) return this.#drop(claim);
    this.#kept.delete(claim);
    sandbox.send([null, { ...kept.message, payload: reply["payload"], reply }]);
  }

  readonly #tick = (): void => {
    const { sandbox } = this;
    const now = sandbox.now();
    const stoodStill = Math.max(0, now - this.#tickAt);
    for (const [claim, kept] of this.#kept) {
      const call = sandbox.hub.running?.wanted(kept.id, now);
      if (kept.sentAt !== undefined) {
        // While Node-RED stood still, the command may not have left, so that is not the device's time.
        kept.sentAt = Math.min(now, kept.sentAt + stoodStill);
        claim.until = kept.sentAt + 2 * this.#timeoutMs;
        if (!call) kept.message = undefined;
        if (now >= kept.sentAt + this.#timeoutMs) this.#fail(claim, "timeout");
      } else if (!call) this.#drop(claim);
      else if (now >= call.until - marginOf(call.until - call.startedAt)) this.#fail(claim, "busy");
    }
    if (!this.#isReleasing) this.#releaseLapsed(now);
    // It goes on while keys rest, so that those are forgotten too.
    this.#timer = this.#keys.size > 0 ? this.#nextTick(now) : undefined;
  };

  /** First it lets through the replies that have reached Node-RED, which the next call must not get. */
  #releaseLapsed(now: number): void {
    const lapsed = this.#keys.lapsed(now);
    const after = (turns: number): void => {
      this.#isReleasing = turns > 0;
      if (turns > 0) this.sandbox.setTimeout(() => after(turns - 1), 0);
      else this.#keys.release(lapsed, now);
    };
    after(lapsed.length > 0 ? TURNS_FOR_A_REPLY : 0);
  }

  #fail(claim: Claim, reason: NoReplyReason): void {
    const { id, message } = this.#kept.get(claim)!;
    const { sandbox } = this;
    const now = sandbox.now();
    if (reason === "timeout") claim.until = now + this.#timeoutMs;
    if (!message || !sandbox.hub.running?.wanted(id, now)) return this.#drop(claim);
    this.#forget(claim);
    const line = lineOf({ id, as: "no-reply", reason, seconds: this.#timeoutMs / 1000 });
    this.#responder.send(
      id,
      message["_mcpReply"],
      line,
      reason === "timeout" ? "no-reply" : "dropped",
    );
  }

  /** For a call that has ended. No `mcp-out` will see it, so its tool's turn ends here. */
  #drop(claim: Claim): void {
    const { id } = this.#kept.get(claim)!;
    this.#forget(claim);
    this.#responder.end(id, "dropped");
  }

  #forget(claim: Claim): void {
    this.#kept.delete(claim);
    this.#keys.withdraw(claim);
  }
}

/** A device may give back as text the number that it was sent. */
function keyOf(value: unknown): string | undefined {
  if (Buffer.isBuffer(value)) return value.toString("latin1") || undefined;
  const isScalar = ["string", "number", "bigint", "boolean"].includes(typeof value);
  return isScalar && value !== "" ? String(value) : undefined;
}
