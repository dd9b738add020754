/** The one gate. Listing, calling, `explain` and the console all ask it. */
import type { ServerConfig } from "../config/config.ts";
import type { Caller, Tool } from "../model.ts";

export type GateName =
  | "server groups"
  | "tool groups"
  | "default groups"
  | "server scopes"
  | "tool scopes";

/** One any-of list that stands between a caller and a tool. */
export interface Gate {
  readonly name: GateName;
  readonly of: "groups" | "scopes";
  readonly anyOf: readonly string[];
}

export type Decision =
  | { readonly verdict: "allowed"; readonly listed: true; readonly reason: string }
  /** The allowlist leaves it out, so it does not exist. */
  | { readonly verdict: "absent"; readonly listed: false; readonly reason: string }
  | {
    readonly verdict: "denied";
    readonly listed: false;
    readonly reason: string;
    readonly gate: Gate;
  }
  /** Only scope is lacking, and the client may sign in again to ask for `scopes`. */
  | {
    readonly verdict: "step-up";
    readonly listed: true;
    readonly reason: string;
    readonly gate: Gate;
    readonly scopes: readonly string[];
  };

export type GatedServer = Pick<ServerConfig, "access" | "allow">;
export type GatedTool = Pick<Tool, "name" | "groups" | "scopes">;
export type GatedCaller = Pick<Caller, "groups" | "scopes">;

/**
 * The lists that apply to a tool, groups before scopes. An empty list restricts nothing and is left
 * out.
 */
export function gatesOf({ access }: GatedServer, tool: GatedTool): Gate[] {
  const gates: Gate[] = [
    { name: "server groups", of: "groups", anyOf: access.groups },
    tool.groups.length > 0
      ? { name: "tool groups", of: "groups", anyOf: tool.groups }
      : { name: "default groups", of: "groups", anyOf: access.defaultGroups },
    { name: "server scopes", of: "scopes", anyOf: access.scopes },
    { name: "tool scopes", of: "scopes", anyOf: tool.scopes },
  ];
  return gates.filter((gate) => gate.anyOf.length > 0);
}

export function isInAllowlist({ allow }: GatedServer, name: string): boolean {
  return allow === undefined || allow.includes(name);
}

export function decide(server: GatedServer, tool: GatedTool, caller: GatedCaller): Decision {
  if (!isInAllowlist(server, tool.name)) {
    return { verdict: "absent", listed: false, reason: "it is not in the server's allow list" };
  }
  const gates = gatesOf(server, tool);
  const gate = gates.find((gate) => !passes(gate, caller));
  if (!gate) {
    const reason = gates.length === 0 ? "no list restricts it" : "every list is met";
    return { verdict: "allowed", listed: true, reason };
  }
  const reason = `it needs one of the ${gate.name} [${gate.anyOf.join(", ")}]`;
  if (gate.of === "scopes" && server.access.stepUp) {
    return {
      verdict: "step-up",
      listed: true,
      reason,
      gate,
      scopes: [...server.access.scopes, ...tool.scopes],
    };
  }
  return { verdict: "denied", listed: false, reason, gate };
}

function passes(gate: Gate, caller: GatedCaller): boolean {
  const held = caller[gate.of];
  return held === "every" || gate.anyOf.some((wanted) => held.includes(wanted));
}
