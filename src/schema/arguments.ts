/** Turns the arguments that a client sent into the very ones that rules judge and the flow gets. */
import { isJsonObject, type JsonObject } from "../model.ts";
import { MAX_JSON_DEPTH, parseJson } from "../net/json.ts";
import { alternativesOf, jsonType, propertyOf, typesOf } from "./shape.ts";
import type { Validator } from "./validator.ts";

export type CheckedArguments = { args: JsonObject } | { problems: string[] };

class ArgumentError extends Error {}

/**
 * `allText` is for prompts and URI templates, whose arguments are always text, whatever the schema
 * says.
 */
export function checkArguments(
  sent: unknown,
  schema: JsonObject,
  validate: Validator,
  allText: boolean,
): CheckedArguments {
  /** A copy, so that the defaults of one schema never leak into a second decision. */
  function tidy(value: unknown, shape: unknown, path: readonly (string | number)[]): unknown {
    if (typeof value === "string" && shape !== undefined) {
      value = decoded(value, typesOf(shape, schema), allText);
    }
    // JSON.parse reads 1e999 as Infinity, which would reach the flow as null.
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw new ArgumentError(
        `${JSON.stringify(path.join(".").slice(0, 200))} is too large a number`,
      );
    }
    if (typeof value !== "object" || value === null) return value;
    if (path.length >= MAX_JSON_DEPTH) {
      throw new ArgumentError(`the value nests deeper than ${MAX_JSON_DEPTH}`);
    }

    const plain = soleAlternative(shape, schema, jsonType(value));
    if (Array.isArray(value)) {
      const items = plain && !plain["prefixItems"] && isJsonObject(plain["items"])
        ? plain["items"]
        : undefined;
      return value.map((item, index) => tidy(item, items, [...path, index]));
    }
    const kept = Object.entries(value).filter(([name, item]) =>
      item !== null || !meansAbsent(name, plain, schema)
    );
    return Object.fromEntries(
      kept.map(([name, item]) => [name, tidy(item, propertyOf(plain, name), [...path, name])]),
    );
  }

  try {
    if (sent !== undefined && !isJsonObject(sent)) {
      return { problems: ["the arguments must be an object"] };
    }
    const args = tidy(sent ?? {}, schema, []) as JsonObject;
    const problems = validate(args);
    return problems.length > 0 ? { problems } : { args };
  } catch (error) {
    if (error instanceof ArgumentError) return { problems: [error.message] };
    throw error;
  }
}

/**
 * Models sometimes send a list or an object as JSON text. Where text cannot be meant, it is
 * decoded.
 */
function decoded(text: string, types: ReadonlySet<string>, allText: boolean): unknown {
  if (types.has("string")) return text;
  const value = parseJson(text);
  const type = jsonType(value);
  return types.has(type) && (allText || type === "array" || type === "object") ? value : text;
}

/** Some clients send null for each optional argument that they leave out. */
function meansAbsent(name: string, parent: JsonObject | undefined, root: JsonObject): boolean {
  const required = parent?.["required"];
  return !typesOf(propertyOf(parent, name), root).has("null") &&
    !(Array.isArray(required) && required.includes(name));
}

function soleAlternative(shape: unknown, root: JsonObject, type: string): JsonObject | undefined {
  if (shape === undefined) return undefined;
  const fitting = alternativesOf(shape, root).filter((option) => typesOf(option, root).has(type));
  return fitting.length === 1 ? fitting[0] : undefined;
}
