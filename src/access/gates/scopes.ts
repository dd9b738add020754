/** The gate on how much of the person's rights the client was given. */
import { SCOPE_PATTERN, splitScopes } from "../../config/values.ts";
import { field, parseNames } from "../field.ts";
import { type AnyOfList, checkLists, describeLists, type Gate, type GatedServer } from "../gate.ts";

export const scopesGate: Gate<"scopes", readonly string[]> = {
  field: field("scopes", "Scopes", "key"),
  help: "what the client's token must have been given; any one of these.",
  parse(text) {
    const scopes = parseNames(text, splitScopes);
    if (scopes.every((scope) => SCOPE_PATTERN.test(scope))) return scopes;
    throw new Error("a scope is ASCII, with no backslash");
  },
  checkCaller(scopes, caller, server) {
    const denial = checkLists(listsOf(scopes, server), caller);
    if (!denial || !server.access.stepUp) return denial;
    return { ...denial, stepUpTo: [...server.access.scopes, ...scopes] };
  },
  describe: (scopes, server) =>
    describeLists(listsOf(scopes, server)).map((condition) => {
      return { ...condition, tag: `scope ${condition.list.anyOf.join(" or ")}` };
    }),
};

function listsOf(scopes: readonly string[], { access }: GatedServer): AnyOfList[] {
  return [
    { name: "server scopes", of: "scopes", anyOf: access.scopes },
    { name: "tool scopes", of: "scopes", anyOf: scopes },
  ];
}
