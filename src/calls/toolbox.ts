import type { InputRequests } from "@modelcontextprotocol/server";
import { decide } from "../access/decide.ts";
import type { Caller, JsonObject, Kind } from "../model.ts";
import { randomSecret } from "../net/secret.ts";
import { DID_NOT_RUN, type Outdated } from "../sources/node_red/open_calls.ts";
import type { AuditListener } from "../observe/audit.ts";
import { admit, shortName } from "./admission.ts";
import { type Call, type CallOutcome, refused } from "./call.ts";
import {
  type Dialogue,
  DIALOGUE_SECONDS,
  NEW_DIALOGUE,
  RequestState,
  withResponses,
} from "./request_state.ts";
import { flowError, outcomeOf, verdictOf } from "./outcome.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import { approvalQuestion, toInputRequests } from "./questions.ts";
import { UnfitAnswer } from "./results.ts";
import { Runner } from "./runner.ts";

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

/** Lists and calls tools for a caller. HTTP, stdio and the command line all come through here. */
export class Toolbox {
  readonly #runner: Runner;
  readonly #ownSecret = randomSecret();

  constructor(readonly catalogue: LiveCatalogue, private readonly audit: AuditListener) {
    this.#runner = new Runner(catalogue);
  }

  get callsInFlight(): number {
    return this.#runner.callsInFlight;
  }

  /**
   * What the caller may see. Undefined before the first catalogue, which must not look like an
   * empty one.
   */
  list(server: string, caller: Caller, kind: Kind): Entry[] | undefined {
    const { loaded, servers } = this.catalogue.current;
    const offered = servers.get(server);
    if (!loaded) return undefined;
    return offered?.entries.filter((entry) =>
      entry.kind === kind && decide(offered.server, entry, caller).listed
    ) ?? [];
  }

  async call(call: Call): Promise<CallOutcome> {
    const started = performance.now();
    for (let round = 0;; round++) {
      const admission = admit(this.catalogue.current, call);
      let outcome = admission.refusal ??
        await this.#converse(call, admission.entry, admission.args);
      if ("as" in outcome) {
        const pause = REDECIDE_AFTER_MS[round];
        if (pause !== undefined && !call.signal.aborted) {
          await new Promise((resolve) => setTimeout(resolve, pause));
          await this.catalogue.refresh();
          continue;
        }
        outcome = refused("unavailable", `${outcome.message} ${DID_NOT_RUN}`);
      }
      this.audit.onCall({
        server: call.server,
        kind: call.kind,
        tool: admission.entry?.name ?? shortName(call.name),
        sub: call.caller.sub,
        client: call.caller.client,
        ...verdictOf(outcome, admission.refusal ? "" : admission.reason),
        durationMs: Math.round((performance.now() - started) * 10) / 10,
        ...this.catalogue.config.log.arguments &&
          { arguments: call.kind === "resource" ? call.name : call.arguments },
      });
      return outcome;
    }
  }

  /**
   * Gets the approval and the answers that an admitted call still needs, and runs it once it has
   * them.
   */
  async #converse(call: Call, entry: Entry, args: JsonObject): Promise<CallOutcome | Outdated> {
    const seal = (): RequestState => {
      const subject = { server: call.server, tool: entry, caller: call.caller, args };
      return new RequestState(this.catalogue.config.nodeRed?.secret ?? this.#ownSecret, subject);
    };
    const ask = async (questions: InputRequests, next: Dialogue): Promise<CallOutcome> => {
      return {
        is: "asked",
        questions,
        state: await seal().close(next),
        forApproval: next.approval === "asked",
      };
    };

    let dialogue = NEW_DIALOGUE;
    if (call.state !== undefined) {
      const opened = await seal().open(call.state);
      if (!opened) return { ...refused("unapproved", BAD_STATE), badState: true };
      dialogue = withResponses(opened, call.responses);
    }
    if (dialogue.approval === "declined") {
      return refused("unapproved", `The user did not approve ${entry.name}. Nothing ran.`);
    }
    if ((entry.confirm || dialogue.approval === "asked") && dialogue.approval !== "given") {
      if (!call.askable?.elicitation?.form) {
        return refused("unapproved", `${entry.name} needs approval, and ${CANNOT_ASK}`);
      }
      return ask(approvalQuestion(entry, call.server, args), {
        ...dialogue,
        approval: "asked",
        askedAt: Date.now(),
      });
    }
    if (Object.keys(dialogue.open).length > 0) return ask(dialogue.open, dialogue);

    const answer = await this.#runner.run(call, entry, args, dialogue.answers);
    if ("is" in answer || answer.as === "outdated") return answer;
    try {
      if (answer.as !== "ask") return outcomeOf(answer, entry, call);
      if (!call.askable) {
        return flowError(
          `${entry.name} has a question, and ${CANNOT_ASK}`,
          "the client cannot be asked",
        );
      }
      const open = toInputRequests(answer.questions);
      return await ask(open, { ...dialogue, open });
    } catch (error) {
      // A RangeError is an answer that nests too deep for the stack.
      if (!(error instanceof UnfitAnswer || error instanceof RangeError)) throw error;
      return flowError(error.message, "its answer is malformed");
    }
  }
}
