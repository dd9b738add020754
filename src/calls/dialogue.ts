// Gets from the client the confirmation and the answers that an admitted call still needs.

import type { InputRequests } from "@modelcontextprotocol/server";
import type { JsonObject } from "../model.ts";
import type { Admitted } from "./admission.ts";
import { type Call, type CallOutcome, refused } from "./call.ts";
import { approvalQuestion } from "./questions.ts";
import {
  type Dialogue,
  DIALOGUE_SECONDS,
  NEW_DIALOGUE,
  RequestState,
  withResponses,
} from "./request_state.ts";
import type { Secrets } from "./shared_secret.ts";

export const CANNOT_ASK =
  "this client cannot be asked. Use one with elicitation, on MCP 2026-07-28 or over stdio.";
const BAD_STATE = "The requestState is not for this call, has been used, " +
  `or is older than ${DIALOGUE_SECONDS} s. Call again without it.`;

export interface DialogueOptions {
  /** Every replica has them. */
  readonly secrets: () => Promise<Secrets>;
  /** False if this round of state has been used before. */
  readonly spend: (call: Call, nonce: string) => Promise<boolean>;
  /** Whether a caller whose client cannot ask can confirm on the approval page. */
  readonly hasLink: boolean;
}

/** The client has nothing more to give. */
export interface Ready {
  readonly is: "ready";
  /** False where a confirmation is not needed, or is left to the approval page. */
  readonly confirmed: boolean;
  readonly answers: JsonObject;
  /** When an earlier round was counted, if one was. */
  readonly countedAt: number | undefined;
  /** Puts a flow's questions to the client. `countedAt` is given if this round was counted. */
  readonly ask: (questions: InputRequests, countedAt?: number) => Promise<CallOutcome>;
}

export async function converse(
  call: Call,
  { entry, args, demands }: Admitted,
  { secrets, spend, hasLink }: DialogueOptions,
): Promise<Ready | CallOutcome> {
  const { server, caller } = call;
  const signer = (secret: string): RequestState =>
    new RequestState(secret, { server, tool: entry, caller, args });
  const ask = async (questions: InputRequests, next: Dialogue): Promise<CallOutcome> => {
    const [secret] = await secrets();
    const state = await signer(secret).close(next);
    return { is: "asked", questions, state, forApproval: next.approval === "asked" };
  };

  let dialogue = NEW_DIALOGUE;
  if (call.state !== undefined) {
    let opened: Dialogue | undefined;
    for (const secret of await secrets()) opened ??= await signer(secret).open(call.state);
    if (!opened || !await spend(call, opened.nonce ?? call.state)) {
      return { ...refused("unapproved", BAD_STATE), badState: true };
    }
    dialogue = withResponses(opened, call.responses);
  }
  if (dialogue.approval === "declined") {
    return refused("unapproved", `The user did not approve ${entry.name}. Nothing ran.`);
  }
  const confirmed = dialogue.approval === "given";
  const needsConfirmation = demands.some(({ is }) => is === "confirmation");
  if ((needsConfirmation || dialogue.approval === "asked") && !confirmed) {
    if (call.askable?.elicitation?.form) {
      const question = approvalQuestion(entry, server, args);
      return ask(question, { ...dialogue, approval: "asked", askedAt: Date.now() });
    }
    if (!hasLink) return refused("unapproved", `${entry.name} needs approval, and ${CANNOT_ASK}`);
  }
  if (Object.keys(dialogue.open).length > 0) return ask(dialogue.open, dialogue);
  const { answers, countedAt } = dialogue;
  return {
    is: "ready",
    confirmed,
    answers,
    countedAt,
    ask: (open, countedAt) => ask(open, { ...dialogue, open, ...countedAt && { countedAt } }),
  };
}
