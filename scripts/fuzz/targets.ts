import { configurationTarget } from "./configuration.ts";
import { flowsTarget } from "./flows.ts";
import { oldFlowsTarget } from "./old_flows.ts";
import { requestsTarget } from "./requests.ts";
import type { Rig } from "./rig.ts";
import type { Target } from "./run.ts";
import { tokensTarget } from "./tokens.ts";
import { signInTarget } from "./sign_in.ts";

/** Each with its percentage of the inputs. */
export async function allTargets(
  rig: Rig,
): Promise<[name: string, percent: number, Target<unknown>][]> {
  return [
    ["requests", 40, await requestsTarget(rig)],
    ["tokens", 20, tokensTarget(rig)],
    ["sign-in", 5, await signInTarget(rig.stack)],
    ["configuration", 15, configurationTarget()],
    ["flows", 15, flowsTarget()],
    ["old-flows", 5, oldFlowsTarget()],
  ];
}
