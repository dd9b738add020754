/** Lists and calls tools for a caller. HTTP, stdio and the command line all come through here. */
import type { InputRequests } from "@modelcontextprotocol/server";
import type { Entry } from "../catalogue/entry.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import { CallSlots } from "./call_slots.ts";
import type { Caller, JsonObject, Kind } from "../model.ts";
import { randomSecret } from "../net/secret.ts";
import { type AuditListener, type CallRecord, heldBy, whoIs } from "../observe/audit.ts";
import { type Admission, admit, type Admitted, shortName } from "./admission.ts";
import { type Call, type CallOutcome, refused } from "./call.ts";
import { listFor } from "./listing.ts";
import { flowError, outcomeOf, outdated, verdictOf } from "./outcome.ts";
import { approvalQuestion, toInputRequests } from "./questions.ts";
import {
  type Dialogue,
  DIALOGUE_SECONDS,
  NEW_DIALOGUE,
  RequestState,
  withResponses,
} from "./request_state.ts";
import { UnfitAnswer } from "./results.ts";
import { sizeOf, wellFormed } from "../net/json.ts";
import { mayHoldBytes, withMediaTypes } from "./media.ts";

/**
 * The pauses before each new decision on a call that a node would not start. They span a deploy's
 * gap in routes.
 */
const REDECIDE_AFTER_MS = [0, 50, 150, 400, 900];
const CANNOT_ASK =
  "this client cannot be asked. Use one with elicitation, on MCP 2026-07-28 or over stdio.";
const BAD_STATE =
  `The requestState is not for this call, or is older than ${DIALOGUE_SECONDS} s. ` +
  "Call again without it.";

const NO_ROOM = {
  as: "failure",
  code: "too-large",
  message: "The tool did run, but too many large results are on their way at once " +
    "(limits.bytesInFlight). Ask for less, or for one at a time.",
} as const;

export class Toolbox {
  readonly #slots = new CallSlots();
  readonly #ownSecret = randomSecret();

  constructor(readonly catalogue: LiveCatalogue, private readonly audit: AuditListener) {}

  get callsInFlight(): number {
    return this.#slots.total;
  }

  /** What the caller may see. Undefined before the first catalogue, which is not an empty one. */
  list(server: string, caller: Caller, kind: Kind): readonly Entry[] | undefined {
    const { current: { servers }, log } = this.catalogue;
    const offered = servers.get(server);
    if (offered && !offered.loaded) return undefined;
    return offered ? listFor(offered, caller, log)[kind] : [];
  }

  async call(call: Call): Promise<CallOutcome> {
    const started = performance.now();
    for (let round = 0;; round++) {
      const { current, config } = this.catalogue;
      const admission = admit(current, call, config.limits.jsonValues);
      const outcome = admission.refusal ? admission.refusal : await this.#converse(call, admission);
      const pause = outcome.is === "refused" && outcome.outdated
        ? REDECIDE_AFTER_MS[round]
        : undefined;
      if (pause === undefined || call.signal.aborted) {
        this.#record(call, admission, outcome, started);
        return outcome;
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
      await this.catalogue.source(admission.entry!.source)?.refresh();
    }
  }

  /** Gets the confirmation and the answers that an admitted call still needs, then runs it. */
  async #converse(call: Call, { entry, args, demands }: Admitted): Promise<CallOutcome> {
    const signer = (): RequestState => {
      // No one Node-RED knows all the secrets, and every replica does.
      const secrets = this.catalogue.nodeReds.flatMap(({ nodeRed }) => nodeRed.secret ?? []);
      const secret = secrets.join(" ") || this.#ownSecret;
      return new RequestState(secret, {
        server: call.server,
        tool: entry,
        caller: call.caller,
        args,
      });
    };
    const ask = async (questions: InputRequests, next: Dialogue): Promise<CallOutcome> => {
      const state = await signer().close(next);
      return { is: "asked", questions, state, forApproval: next.approval === "asked" };
    };

    let dialogue = NEW_DIALOGUE;
    if (call.state !== undefined) {
      const opened = await signer().open(call.state);
      if (!opened) return { ...refused("unapproved", BAD_STATE), badState: true };
      dialogue = withResponses(opened, call.responses);
    }
    if (dialogue.approval === "declined") {
      return refused("unapproved", `The user did not approve ${entry.name}. Nothing ran.`);
    }
    const confirmed = dialogue.approval === "given";
    const needsConfirmation = demands.some(({ is }) => is === "confirmation");
    if ((needsConfirmation || dialogue.approval === "asked") && !confirmed) {
      if (!call.askable?.elicitation?.form) {
        return refused("unapproved", `${entry.name} needs approval, and ${CANNOT_ASK}`);
      }
      const question = approvalQuestion(entry, call.server, args);
      return ask(question, { ...dialogue, approval: "asked", askedAt: Date.now() });
    }
    if (Object.keys(dialogue.open).length > 0) return ask(dialogue.open, dialogue);

    const outcome = await this.#run(
      call,
      entry,
      args,
      dialogue.answers,
      (open) => ask(open, { ...dialogue, open }),
    );
    return confirmed && outcome.is !== "refused" ? { ...outcome, confirmed } : outcome;
  }

  /** Hands the call to its source, within the limits on calls in flight. */
  async #run(
    call: Call,
    entry: Entry,
    args: JsonObject,
    answers: JsonObject,
    ask: (questions: InputRequests) => Promise<CallOutcome>,
  ): Promise<CallOutcome> {
    const { server, caller, askable, signal, onNotice } = call;
    const { name: tool, route, exposeClaims, timeoutSeconds } = entry;
    const source = this.catalogue.source(entry.source);
    if (!source) return outdated("Its Node-RED is no longer configured.");

    const { config, nodeReds } = this.catalogue;
    const slot = {
      caller: `${server} ${caller.sub}`,
      nodeRed: nodeReds.length > 1 ? source.nodeRed?.key : undefined,
    };
    const limit = this.#slots.take(slot, config.limits);
    if (limit) {
      return refused(
        "limit",
        `Too many calls are in flight (${limit}). Nothing ran; try again shortly.`,
      );
    }
    try {
      const capabilities = askable ?? {};
      const answer = await source.run(route, {
        server,
        tool,
        caller,
        args,
        capabilities,
        answers,
        exposeClaims,
        timeoutSeconds,
        signal,
        onNotice,
      });
      if (call.reserve && !call.reserve(sizeOf(answer))) {
        return outcomeOf(NO_ROOM, entry, call.name);
      }
      if (answer.as !== "ask") {
        const typed = mayHoldBytes(answer) ? await withMediaTypes(answer, entry) : answer;
        return outcomeOf(wellFormed(typed), entry, call.name);
      }
      if (askable) return await ask(toInputRequests(answer.questions));
      return flowError(`${tool} has a question, and ${CANNOT_ASK}`, "the client cannot be asked");
    } catch (error) {
      // A RangeError is an answer that nests too deep for the stack.
      if (!(error instanceof UnfitAnswer || error instanceof RangeError)) throw error;
      return flowError(error.message, "its answer is malformed");
    } finally {
      this.#slots.release(slot);
    }
  }

  #record(call: Call, admission: Admission, outcome: CallOutcome, started: number): void {
    const record: CallRecord = {
      server: call.server,
      kind: call.kind,
      tool: admission.entry?.name ?? shortName(call.name),
      ...whoIs(call.caller),
      ...verdictOf(outcome, admission.refusal ? "" : admission.reason),
      durationMs: Math.round((performance.now() - started) * 10) / 10,
    };
    if (outcome.is !== "refused" && outcome.confirmed) record.confirmed = true;
    if (record.outcome === "denied" || record.outcome === "rule") {
      Object.assign(record, heldBy(call.caller), { fix: call.caller.groupsHint });
    }
    if (this.catalogue.config.log.arguments) {
      record.arguments = call.kind === "resource" ? call.name : call.arguments;
    }
    this.audit.onCall(record);
  }
}
