/**
 * The calls that await an answer, whichever way it comes: on the response stream or by callback.
 */
import type { Answer, Notice } from "../model.ts";
import { failure, notRun, type SourceCall } from "./source.ts";
import { Turns } from "../limits/turns.ts";
import { Deadline } from "../net/deadline.ts";
import { TransientMap } from "../net/transient_map.ts";

type CallOptions = Pick<SourceCall, "timeoutSeconds" | "signal" | "onNotice">;

type EndListener = (outcome: Answer) => void;

export interface OpenCall {
  /** Unguessable. Whoever knows it can answer the call, and it dies with the call. */
  readonly id: string;
  readonly ended: Promise<Answer>;
  readonly notify: (notice: Notice) => void;
  /** The first outcome wins. */
  readonly end: (outcome: Answer) => void;
  /** When it times out, by `performance.now()`. */
  readonly deadline: number;
  isOpen: boolean;
  /** False until it is sent, and again once Node-RED has proved that it did not start. */
  mayHaveStarted: boolean;
  /**
   * Lets the request that carries this call know when it has ended, in place of an earlier one. It
   * is no property to assign to: V8 keeps a function written there until a full collection.
   */
  readonly onEnd: (listener: EndListener | undefined) => void;
}

export class OpenCalls {
  /** A large answer takes memory before it can be counted, so only a few are read at a time. */
  readonly largeAnswers = new Turns(2);
  readonly #calls = new TransientMap<string, OpenCall>();
  #closed = false;

  /**
   * `gatewayKey` starts the id, and tells `mcp-out` which gateway to call back. `usualCauses` ends
   * the message of a time-out.
   */
  open(
    gatewayKey: string,
    { timeoutSeconds, signal, onNotice }: CallOptions,
    usualCauses = "",
  ): OpenCall {
    const { promise, resolve } = Promise.withResolvers<Answer>();
    let endListener: EndListener | undefined;
    const cancel = (): void => {
      call.end(
        call.mayHaveStarted
          ? failure("cancelled", "The client went away. The flow may still be running.")
          : notRun("cancelled", "The client went away."),
      );
    };
    const deadline = new Deadline(timeoutSeconds * 1000, () => {
      const silence = `gave no answer within ${timeoutSeconds} s.`;
      call.end(
        call.mayHaveStarted
          ? failure("timeout", `The flow ${silence} It may still be running. ${usualCauses}`)
          : notRun("timeout", `Node-RED ${silence}`),
      );
    });
    const call: OpenCall = {
      id: `${gatewayKey}.${crypto.randomUUID()}`,
      ended: promise,
      notify: onNotice,
      deadline: deadline.at,
      isOpen: true,
      mayHaveStarted: false,
      onEnd: (listener) => void (endListener = listener),
      end: (outcome) => {
        if (!call.isOpen) return;
        call.isOpen = false;
        this.#calls.delete(call.id);
        deadline.cancel();
        signal.removeEventListener("abort", cancel);
        resolve(outcome);
        endListener?.(outcome);
      },
    };
    this.#calls.set(call.id, call);
    if (this.#closed) call.end(notRun("refused", "The gateway is stopping."));
    else if (signal.aborted) cancel();
    else signal.addEventListener("abort", cancel);
    return call;
  }

  get(id: string): OpenCall | undefined {
    return this.#calls.get(id);
  }

  /**
   * For good: a call that is still on its way here, as behind a slow upload, must not start a flow
   * afterwards.
   */
  endAll(outcome: Answer): void {
    this.#closed = true;
    for (const call of this.#calls.values()) call.end(outcome);
  }
}
