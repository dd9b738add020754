// The groups of an ordinary caller of a tool: enough to use it, and none that spares a gate.

import { conditionsOf, type GatedTool } from "./decide.ts";
import type { GatedServer } from "./gate.ts";

/** One of each list. Where every group of a list spares something, approvals are spared last. */
export function neededGroups(server: GatedServer, tool: GatedTool): string[] {
  const conditions = conditionsOf(server, tool);
  const lists = conditions.flatMap(({ list }) => list?.of === "groups" ? [list.anyOf] : []);
  const spared = (group: string): number =>
    conditions.filter(({ list, groups }) => !list && groups?.includes(group))
      .reduce((sum, { approvers }) => sum + (approvers ? conditions.length : 1), 0);
  const picks = lists.map((list) => list.toSorted((a, b) => spared(a) - spared(b))[0]!);
  const forAll = picks.find((group) => lists.every((list) => list.includes(group)));
  return forAll === undefined ? picks : [forAll];
}
