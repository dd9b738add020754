/** The gate on what the person may do: the server's groups and the tool's must both be met. */
import { field, parseNames } from "../field.ts";
import { type AnyOfList, checkLists, describeLists, type Gate, type GatedServer } from "../gate.ts";

export const groupsGate: Gate<"groups", readonly string[]> = {
  field: field("groups", "Groups", "users"),
  help: "who may see and use it; any one of these, comma-separated. " +
    "Empty means the server's `defaultGroups`.",
  parse: (text) => parseNames(text),
  checkCaller: (groups, caller, server) => checkLists(listsOf(groups, server), caller),
  describe: (groups, server) =>
    describeLists(listsOf(groups, server)).map((condition) => ({
      ...condition,
      groups: condition.list.anyOf,
    })),
};

function listsOf(groups: readonly string[], { access }: GatedServer): AnyOfList[] {
  return [
    { name: "server groups", of: "groups", anyOf: access.groups },
    groups.length > 0
      ? { name: "tool groups", of: "groups", anyOf: groups }
      : { name: "default groups", of: "groups", anyOf: access.defaultGroups },
  ];
}
