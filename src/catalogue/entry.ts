/** A tool as the catalogue holds it: what clients are told, and how it is checked and run. */
import { SCOPE_PATTERN, splitScopes } from "../config/values.ts";
import { type Answer, type JsonObject, splitList, type Tool } from "../model.ts";
import type { Declaration, Route } from "../sources/node_red/declarations.ts";
import { parseRules } from "../access/rule_parsing.ts";
import { propertiesOf } from "../schema/shape.ts";
import { type CompiledSchema, readingField, type Schemas } from "../schema/schemas.ts";
import { UriTemplate } from "./uri_template.ts";
import type { Validator } from "../schema/validator.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;
const MAX_TIMEOUT_SECONDS = 86_400;
const NAME = /^[A-Za-z0-9_-]{1,64}$/;

export interface FlowTarget {
  readonly route: Route;
  readonly timeoutSeconds: number;
  readonly exposeClaims: boolean;
}

export interface Entry extends Tool {
  readonly validate: Validator;
  readonly validateOutput: Validator | undefined;
  /** For a resource whose URI has variables. */
  readonly template: UriTemplate | undefined;
  readonly target: FlowTarget | ((args: JsonObject) => Answer | Promise<Answer>);
  readonly warnings: readonly string[];
}

/** Throws, with the cause and the fix, if the node must be held back. */
export function entryFromDeclaration(declaration: Declaration, schemas: Schemas): Entry {
  const { kind, name, fields, problems, route, node } = declaration;
  if (problems.length > 0) throw new Error(problems.join(" "));
  const read = <T>(field: string, parse: (text: string) => T): T =>
    readingField(field, () => parse(fields[field] ?? ""));

  const uri = kind === "resource" ? read("uri", (text) => new UriTemplate(text)) : undefined;
  if (!uri && !NAME.test(name)) {
    throw new Error("Its name must be 1 to 64 letters, digits, _ and -. Rename it.");
  }
  const input = read("schema", (text) => inputSchema(text, uri, schemas));
  const output = read(
    "outputSchema",
    (text) => /^(\{\s*\})?$/.test(text) ? undefined : schemas.output(JSON.parse(text)),
  );
  return {
    kind,
    name,
    node,
    description: fields["description"] ?? "",
    mimeType: fields["mimeType"] || undefined,
    schema: input.schema,
    validate: input.validate,
    outputSchema: output?.schema,
    validateOutput: output?.validate,
    template: uri?.variables.length ? uri : undefined,
    groups: read("groups", (text) => gateList(text, splitList)),
    scopes: read("scopes", scopeList),
    rules: read("rules", (text) => parseRules(JSON.parse(text || "[]"), input.schema)),
    confirm: read("confirm", flag),
    hints: {
      readOnly: read("readOnly", flag),
      destructive: read("destructive", flag),
      idempotent: read("idempotent", flag),
    },
    target: {
      route,
      timeoutSeconds: read("timeout", timeout),
      exposeClaims: read("exposeClaims", flag),
    },
    warnings: input.warnings,
  };
}

/** Each variable of a URI template is an argument, and is text unless the schema says more. */
function inputSchema(text: string, uri: UriTemplate | undefined, schemas: Schemas): CompiledSchema {
  const input = schemas.input(JSON.parse(text || "{}"));
  if (!uri?.variables.length) return input;
  const variables = Object.fromEntries(
    uri.variables.map((variable) => [variable, { type: "string" }]),
  );
  return schemas.input({
    ...input.schema,
    properties: { ...variables, ...propertiesOf(input.schema) },
  });
}

function gateList(text: string, split: (text: string) => string[]): string[] {
  if (/^[["']/.test(text)) {
    throw new Error("it takes names with commas between them, and no brackets or quotes");
  }
  const items = split(text);
  if (items.length === 0 && text !== "") throw new Error("it has commas but no names");
  return items;
}

function scopeList(text: string): string[] {
  const scopes = gateList(text, splitScopes);
  if (!scopes.every((scope) => SCOPE_PATTERN.test(scope))) {
    throw new Error("a scope is ASCII, with no backslash");
  }
  return scopes;
}

function flag(text: string): boolean {
  if (!/^(true|false|)$/i.test(text)) throw new Error("it must be true or false");
  return text.toLowerCase() === "true";
}

function timeout(text: string): number {
  const seconds = text === "" ? DEFAULT_TIMEOUT_SECONDS : Number(text);
  if (!(seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS)) {
    throw new Error(`it must be a number of seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}`);
  }
  return seconds;
}
