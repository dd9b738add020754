/**
 * Gates on arguments. They fail closed: whatever is not plainly on the safe side of a rule triggers
 * it.
 */
import type { JsonObject, Scalar } from "../../model.ts";
import { readClaim } from "../claims.ts";
import { field } from "../field.ts";
import type { CallingCaller, Gate, Objection } from "../gate.ts";
import { parseRules, type Rule } from "../rule_parsing.ts";

export const rulesGate: Gate<"rules", readonly Rule[]> = {
  field: field("rules", "Rules", "filter", "json", "[]"),
  help: "gates on arguments, such as " +
    '`[{"argument": "door", "notIn": ["shed"], "groups": ["adults"]}]`.',
  parse: (text, { schema }) => parseRules(JSON.parse(text || "[]"), schema),
  checkCall: (rules, caller, args) => rules.flatMap((rule) => checkRule(rule, caller, args)),
  describe: (rules) => rules.map((rule) => ({ text: describeRule(rule), groups: rule.groups })),
};

function checkRule(rule: Rule, caller: CallingCaller, args?: Readonly<JsonObject>): Objection[] {
  const { argument, equalsClaim } = rule;
  const claim = equalsClaim === undefined ? undefined : readClaim(caller.claims, equalsClaim);
  if (equalsClaim !== undefined && !isFilled(claim)) {
    const reason = `"${argument}" is bound to the claim ${equalsClaim}, ` +
      "which the token does not have as one value";
    return [{ is: "refusal", reason }];
  }
  if (!args || rule.groups.some((group) => caller.groups.includes(group))) return [];
  const value = Object.hasOwn(args, argument) ? args[argument] : undefined;
  const items: unknown[] = Array.isArray(value) ? value : [value];
  const triggered = items.length === 0 || hasLookalike(args, argument) ||
    items.some((item) => !isFilled(item) || triggers(rule, item, claim));
  return triggered ? [{ is: "refusal", reason: describeRule(rule) }] : [];
}

/**
 * Some services match JSON keys whatever their case, and would take `Container` in place of the
 * checked `container`.
 */
function hasLookalike(args: Readonly<JsonObject>, argument: string): boolean {
  const folded = fold(argument);
  return Object.keys(args).some((key) => key !== argument && fold(key) === folded);
}

function isFilled(value: unknown): value is Scalar {
  return typeof value === "string"
    ? fold(value) !== ""
    : typeof value === "number" || typeof value === "boolean";
}

/**
 * Passing takes an exact match, while anything that resembles a guarded value counts as that value.
 */
function triggers(rule: Rule, item: Scalar, claim: unknown): boolean {
  if (rule.notIn) return !rule.notIn.includes(item);
  if (rule.in) {
    const spelling = canonical(item);
    return rule.in.some((guarded) => canonical(guarded) === spelling);
  }
  return item !== claim;
}

/**
 * One spelling for all that a flow or a service might take for the same value: `DB`, ` db`, `ｄｂ`;
 * `7`, `"07"`.
 */
function canonical(value: Scalar): string {
  const folded = fold(String(value));
  return folded !== "" && Number.isFinite(Number(folded)) ? String(Number(folded)) : folded;
}

function fold(text: string): string {
  // One character at a time: a whole run of combining marks would be sorted, in quadratic time.
  return text.replace(/\P{ASCII}/gu, (character) => character.normalize("NFKD")).toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .replace(/[\p{Default_Ignorable_Code_Point}\p{Cc}\p{M}]/gu, "").trim();
}

/** A rule in words, for refusals and for the operator. */
function describeRule(rule: Rule): string {
  const values = (list: readonly Scalar[]): string =>
    list.map((value) => JSON.stringify(value)).join(", ");
  const demand = rule.notIn
    ? `one of ${values(rule.notIn)}`
    : rule.in
    ? `given, and not ${values(rule.in)}`
    : `the caller's own ${rule.equalsClaim}`;
  const exception = rule.groups.length > 0
    ? `, except for the groups [${rule.groups.join(", ")}]`
    : "";
  return `"${rule.argument}" must be ${demand}${exception}`;
}
