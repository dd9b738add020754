/** Every kind of gate. The node's form, its stale-gate check and all decisions read this list. */
import type { Gate } from "./gate.ts";
import { approversGate } from "./gates/approvers.ts";
import { confirmGate } from "./gates/confirm.ts";
import { groupsGate } from "./gates/groups.ts";
import { rulesGate } from "./gates/rules.ts";
import { scopesGate } from "./gates/scopes.ts";

/** In the order in which they decide, and in which the form shows them. */
const KINDS_OF_GATE = [groupsGate, scopesGate, rulesGate, confirmGate, approversGate] as const;

type KindOfGate = typeof KINDS_OF_GATE[number];

/** A tool's value for each gate, under the name of the gate's field. */
export type GateValues = {
  readonly [Each in KindOfGate as Each["field"]["name"]]: ReturnType<Each["parse"]>;
};

export const GATES: readonly Gate<keyof GateValues>[] = KINDS_OF_GATE;
