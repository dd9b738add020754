// Runs a tool as the operator, or says what would happen for someone else.

import { NOT_LOADED } from "../../calls/admission.ts";
import { foresee, type Lookups } from "../../calls/forecast.ts";
import type { Call, CallOutcome } from "../../calls/call.ts";
import { jobToolOf } from "../../calls/jobs/job_tool.ts";
import { APPROVAL } from "../../calls/questions.ts";
import type { Toolbox } from "../../calls/toolbox.ts";
import { checkConnection } from "../../doctor/connection_check.ts";
import { personOf } from "../../doctor/stored_caller.ts";
import { type Caller, trustedCaller, TRYING } from "../../model.ts";
import type { Content } from "../../web/html.ts";
import { notice } from "../../web/parts.ts";
import type { Change, PageContext } from "../context.ts";
import { isShutOut } from "../standing.ts";
import { builtInView } from "./built_in_view.ts";
import { fileButtons } from "./files.ts";
import { chosenTool, type Shown, toolPage } from "./page.ts";
import { forecastView, outcomeView } from "./results.ts";
import { argumentsIn } from "./try_form.ts";
import { findCallers } from "./users.ts";

const CONFIRMED = { [APPROVAL]: { action: "accept", content: { approve: true } } };

type Asked = Pick<Call, "server" | "kind" | "name" | "arguments">;

export const tryTool: Change = async (context, form) => {
  const shown = chosenTool(context);
  const { server: { key: server }, tool: { kind, name } } = shown;
  const asked: Asked = kind === "resource"
    ? { server, kind, name: form.get("uri")?.trim() ?? name, arguments: undefined }
    : { server, kind, name, arguments: argumentsIn(form, shown.tool.schema) };
  const action = form.get("action");
  if (action !== "run" && action !== "fetch") {
    const result = await foreseeFor(context, shown, asked, form.get("person") ?? "");
    return toolPage(context, shown, { form, result });
  }
  const { toolbox } = context.services;
  const call = callOf(context, asked, form);
  const outcome = await run(toolbox, call, form.has("confirm"));
  const view = await builtInView(toolbox, shown.tool, call, outcome);
  const files = await fileButtons(toolbox, call, outcome);
  const result = [view?.markup, files, outcomeView(shown, form, outcome)];
  return { ...await toolPage(context, shown, { form, result }), script: view?.script };
};

function callOf(context: PageContext, asked: Asked, form: URLSearchParams): Call {
  const { toolbox } = context.services;
  const jobTool = jobToolOf(toolbox.catalogue.current.servers.get(asked.server)).name;
  return {
    ...asked,
    ...form.get("action") === "fetch" && { name: jobTool, arguments: { id: form.get("job") } },
    caller: operatorOf(context, form.getAll("group")),
    askable: { elicitation: { form: true } },
    state: undefined,
    responses: {},
    signal: new AbortController().signal,
    onNotice(): void {},
  };
}

async function run(toolbox: Toolbox, call: Call, confirms: boolean): Promise<CallOutcome> {
  const outcome = await toolbox.call(call);
  if (outcome.is !== "asked" || !outcome.forApproval || !confirms) return outcome;
  return toolbox.call({ ...call, state: outcome.state, responses: CONFIRMED });
}

/** It is never a person, so it uses up nobody's limits, and has nothing of theirs. */
function operatorOf({ visit: { by, user } }: PageContext, groups: readonly string[]): Caller {
  const who = by === "person" ? user?.id : user?.name;
  return { ...trustedCaller(TRYING, groups), name: who ? `Try by ${who}` : "Try" };
}

async function foreseeFor(
  context: PageContext,
  { server }: Shown,
  asked: Asked,
  sub: string,
): Promise<Content> {
  const known = (await findCallers(context, server)).find(({ caller }) => caller.sub === sub);
  if (!known) return notice("There is no such person or key on this server.", "bad");
  const { caller, status } = known;
  const { catalogue, counter } = context.services.toolbox;
  const lookups: Lookups = {
    judge: (call) => counter.look(call),
    checkConnection: (entry) =>
      checkConnection(context.config, context.services.signIn?.store, entry, personOf(caller)),
  };
  const why = status === "blocked" ? "They are blocked." : "Their access has ended.";
  const forecast = isShutOut(known)
    ? { verdict: "refused", reason: why } as const
    : await foresee(catalogue.current, { ...asked, caller }, lookups);
  return forecast ? forecastView(caller, forecast) : notice(NOT_LOADED, "bad");
}
