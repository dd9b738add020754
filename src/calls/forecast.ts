// What the gates would do with one call. It runs nothing, and counts nothing.

import type { Demand } from "../access/gate.ts";
import type { Catalogue } from "../catalogue/catalogue.ts";
import type { Entry } from "../catalogue/entry.ts";
import { describeProblem, type JsonObject } from "../model.ts";
import { admit } from "./admission.ts";
import type { Call, Refused } from "./call.ts";
import type { JudgedCall, Judgement } from "./judgement.ts";

export type Forecast =
  | { readonly verdict: "refused"; readonly reason: string }
  | {
    readonly verdict: "runs" | "waits";
    /** What it would wait for, in words. */
    readonly waitsFor: readonly string[];
    /** As the flow would get them, with their defaults. */
    readonly arguments: JsonObject;
    readonly background: boolean;
  };

/** What only the store can tell. */
export interface Lookups {
  /** By the time and the counts. */
  judge(call: JudgedCall): Promise<Judgement>;
  checkConnection(entry: Entry): Promise<Refused | undefined>;
}

/** Undefined while its backend has not been read. */
export async function foresee(
  catalogue: Catalogue,
  call: Pick<Call, "server" | "caller" | "kind" | "name" | "arguments">,
  lookups: Lookups,
  maxValues?: number,
): Promise<Forecast | undefined> {
  const admitted = admit(catalogue, call, maxValues);
  if (admitted.refusal) {
    const { outcome, message, reason, hint } = admitted.refusal;
    if (outcome === "unavailable") return undefined;
    if (outcome === "unknown") {
      return refusal(`${message}, as ${reason.replace(/(?<![.?])$/, ".")}`);
    }
    return refusal(hint ? `${message} ${describeProblem(hint)}` : message);
  }
  const { entry, args } = admitted;
  const unconnected = await lookups.checkConnection(entry);
  if (unconnected) return refusal(unconnected.message);
  const judged = await lookups.judge({ entry, caller: call.caller, args });
  if (judged.refusal) return refusal(judged.refusal.message);
  const waitsFor = [...new Set(judged.demands.map(describeDemand))];
  const verdict = waitsFor.length > 0 ? "waits" : "runs";
  return { verdict, waitsFor, arguments: args, background: entry.background };
}

export function describeForecast(forecast: Forecast): string[] {
  if (forecast.verdict === "refused") return [`It would be refused. ${forecast.reason}`];
  const { waitsFor, background } = forecast;
  const run = `run${background ? " in the background" : ""}`;
  const args = JSON.stringify(forecast.arguments);
  return waitsFor.length === 0 ? [`It would ${run}, with ${args}.`] : [
    "It would wait for:",
    ...waitsFor.map((text) => `  ${text}`),
    `It would then ${run}, with ${args}.`,
  ];
}

function describeDemand(demand: Demand): string {
  return demand.is === "confirmation"
    ? "the caller's confirmation"
    : `approval by someone in [${demand.groups.join(", ")}]: ${demand.reason}`;
}

function refusal(reason: string): Forecast {
  return { verdict: "refused", reason };
}
