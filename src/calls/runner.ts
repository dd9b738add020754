import { Buffer } from "node:buffer";
import { Slots } from "../limits/slots.ts";
import { type Answer, type JsonObject, messageOf } from "../model.ts";
import { DID_NOT_RUN, failure, type Outdated, tooLarge } from "../sources/node_red/open_calls.ts";
import type { Builtin } from "../sources/builtins/builtin.ts";
import { type Call, type Refused, refused } from "./call.ts";
import type { Entry, FlowTarget } from "../catalogue/entry.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";

/** Runs calls that have passed every gate, within the limits on calls in flight. */
export class Runner {
  readonly #slots = new Slots();

  constructor(private readonly catalogue: LiveCatalogue) {}

  get callsInFlight(): number {
    return this.#slots.total;
  }

  async run(
    call: Call,
    entry: Entry,
    args: JsonObject,
    answers: JsonObject,
  ): Promise<Answer | Outdated | Refused> {
    const { callsPerCaller, callsInFlight } = this.catalogue.config.limits;
    const key = `${call.server} ${call.caller.sub}`;
    const slot = this.#slots.take(key, callsPerCaller, callsInFlight);
    if (slot !== "taken") {
      const limit = slot === "key-full"
        ? `callsPerCaller is ${callsPerCaller}`
        : `callsInFlight is ${callsInFlight}`;
      return refused(
        "limit",
        `Too many calls are in flight (limits.${limit}). Nothing ran; try again shortly.`,
      );
    }
    try {
      if (typeof entry.target === "function") return await this.#runBuiltin(entry.target, args);
      return await this.#runFlow(entry.target, entry.name, call, args, answers);
    } finally {
      this.#slots.release(key);
    }
  }

  async #runBuiltin(run: Builtin["run"], args: JsonObject): Promise<Answer> {
    const { resultBytes } = this.catalogue.config.limits;
    try {
      const answer = await run(args);
      const bytes = Buffer.byteLength(JSON.stringify(answer));
      return bytes > resultBytes ? tooLarge(bytes, resultBytes) : answer;
    } catch (error) {
      return { as: "error", message: messageOf(error) };
    }
  }

  #runFlow(
    target: FlowTarget,
    tool: string,
    call: Call,
    payload: JsonObject,
    answers: JsonObject,
  ): Promise<Answer | Outdated> {
    const { link } = this.catalogue;
    if (!link) {
      return Promise.resolve(
        failure("unreachable", `Node-RED is no longer configured. ${DID_NOT_RUN}`),
      );
    }
    const { sub, groups, client, claims } = call.caller;
    const mcp = {
      server: call.server,
      tool,
      caller: { sub, groups, client },
      capabilities: call.askable ?? {},
      answers,
    };
    return link.call(
      target.route,
      { payload, mcp, claims: target.exposeClaims ? claims : undefined },
      { timeoutSeconds: target.timeoutSeconds, signal: call.signal, onNotice: call.onNotice },
    );
  }
}
