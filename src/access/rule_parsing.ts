/** What a rule is, and how the `rules` field is read. */
import { z } from "zod";
import { isFilled } from "../config/values.ts";
import { type JsonObject, type Scalar, splitList } from "../model.ts";
import { alternativesOf, propertyOf, typesOf } from "../schema/shape.ts";

/** A gate on one argument. It holds exactly one of `in`, `notIn` and `equalsClaim`. */
export interface Rule {
  readonly argument: string;
  readonly in?: readonly Scalar[];
  readonly notIn?: readonly Scalar[];
  readonly equalsClaim?: string;
  /** Who may go on when the rule is triggered. Empty means nobody. */
  readonly groups: readonly string[];
}

const EXAMPLE = '{"argument": "door", "notIn": ["shed"], "groups": ["adults"]}';

const word = z.string().trim().refine(isFilled, "must not be blank");
const scalar = z.union([word, z.number(), z.boolean()]);
/** Text with a comma could be one value or several, and guessing wrong could open the rule. */
const loneValue = scalar.refine(
  (value) => !String(value).includes(","),
  "write several values as a list",
);
const values = z.union(
  [z.array(scalar).refine(isFilled, "must not be empty"), loneValue.transform((value) => [value])],
  "must be a list of values",
);

const ruleSchema = z.strictObject({
  argument: word,
  in: values.exactOptional(),
  notIn: values.exactOptional(),
  equalsClaim: word.exactOptional(),
  groups: z.union([z.array(word), z.string().transform(splitList)]).default([]),
}).refine(
  (rule) =>
    [rule.in, rule.notIn, rule.equalsClaim].filter((test) => test !== undefined).length === 1,
  "needs exactly one of in, notIn and equalsClaim",
);

/**
 * Reads the `rules` field. Throws, with the cause, unless every rule can be judged against this
 * schema.
 */
export function parseRules(given: unknown, schema: JsonObject): Rule[] {
  return (Array.isArray(given) ? given : [given]).map((item: unknown, index) => {
    const { data: rule, error } = ruleSchema.safeParse(item);
    if (error) {
      const { path, message } = error.issues[0]!;
      throw new Error(
        `${[`rule ${index + 1}`, ...path].join(", ")}: ${message}. A rule looks like ${EXAMPLE}`,
      );
    }
    if (!isScalarOrListOfScalars(propertyOf(schema, rule.argument), schema)) {
      throw new Error(
        `the schema must declare "${rule.argument}" as a string, number or boolean, ` +
          "or a list of those",
      );
    }
    return rule;
  });
}

function isScalarOrListOfScalars(property: unknown, root: JsonObject): boolean {
  const isScalar = (schema: unknown): boolean =>
    !["array", "object"].some((type) => typesOf(schema, root).has(type));
  return alternativesOf(property, root).every((option) => {
    return isScalar(option) || (!typesOf(option, root).has("object") && isScalar(option["items"]));
  });
}
