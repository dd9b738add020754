// Reads what `call --dry-run` needs from the store and the backends, with no gateway.

import { TokenRefusal } from "../auth/refusal.ts";
import { NOT_LOADED } from "../calls/admission.ts";
import type { Call } from "../calls/call.ts";
import { type Forecast, foresee, type Lookups } from "../calls/forecast.ts";
import {
  judge,
  type JudgedCall,
  type Judgement,
  momentOf,
  readSituation,
} from "../calls/judgement.ts";
import { Catalogue } from "../catalogue/catalogue.ts";
import type { Config, ServerConfig } from "../config/config.ts";
import { type Caller, describeProblem, ProblemError } from "../model.ts";
import type { Fetch } from "../net/outbound.ts";
import { SOURCE_KINDS } from "../sources/kinds.ts";
import { existingStore } from "../store/existing.ts";
import { checkConnection } from "./connection_check.ts";
import { personOf, storedCaller } from "./stored_caller.ts";

export interface DryCall extends Pick<Call, "kind" | "name" | "arguments"> {
  readonly server: ServerConfig;
  /** Or the name of a person or a key in the store. */
  readonly caller: Caller | string;
}

/** Throws `ProblemError` if it cannot tell. */
export async function dryRun(config: Config, call: DryCall, fetch: Fetch): Promise<Forecast> {
  await using store = existingStore(config);
  const caller = typeof call.caller !== "string"
    ? call.caller
    : await storedCaller(store, call.caller, call.server, config.signIn).catch(unlessRefusal);
  if (caller instanceof TokenRefusal) {
    return { verdict: "refused", reason: describeProblem(caller) };
  }

  const readings = await Promise.all(SOURCE_KINDS.map((kind) => kind.read(config, fetch)));
  const catalogue = new Catalogue(config, readings.flatMap(({ sources }) => sources));
  const look = async (judged: JudgedCall): Promise<Judgement> => {
    const moment = momentOf(config, Date.now());
    const situation = await store?.read((db) => readSituation(db, judged, moment));
    return judge(judged, situation ?? { ...moment, tallies: [] });
  };
  const asked = { ...call, server: call.server.key, caller };
  const lookups: Lookups = {
    judge: look,
    // Groups alone stand for anyone who has them, connected or not.
    checkConnection: async (entry) =>
      typeof call.caller === "string"
        ? await checkConnection(config, store, entry, personOf(caller))
        : undefined,
  };
  const forecast = await foresee(catalogue, asked, lookups, config.limits.jsonValues);
  const [problem] = readings.flatMap(({ problems }) => problems);
  if (forecast) return forecast;
  throw new ProblemError(
    problem?.code ?? "unread",
    problem?.message ?? NOT_LOADED,
    problem?.fix ?? "",
  );
}

function unlessRefusal(error: unknown): TokenRefusal {
  if (error instanceof TokenRefusal) return error;
  throw error;
}
