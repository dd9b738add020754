/** A tool as the catalogue holds it: what clients are told, and how it is checked and run. */
import { parseFlag } from "../access/field.ts";
import { GATES, type GateValues } from "../access/gates.ts";
import { type JsonObject, messageOf, type Problem, ProblemError, type Tool } from "../model.ts";
import type { CompiledSchema, Schemas } from "../schema/schemas.ts";
import { mapSchema, propertiesOf } from "../schema/shape.ts";
import type { Validator } from "../schema/validator.ts";
import type { Declaration, Route } from "../sources/source.ts";
import { UriTemplate } from "./uri_template.ts";
import { mimeTypeOf, parseView } from "./views.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;
const BACKGROUND_TIMEOUT_SECONDS = 3_600;
const MAX_TIMEOUT_SECONDS = 86_400;
const NAME = /^[A-Za-z0-9_-]{1,64}$/;
/** The schemas count too, but without their prose. Taking turns changes only when a call runs. */
const NOT_BEHAVIOUR = ["title", "description", "schema", "outputSchema", "oneAtATime", "view"];

/** Of the gateway's tool for jobs. It takes the second where a user's tool has the first. */
export const JOB_TOOL_NAMES = { usual: "get_job", reserved: "flowgate_get_job" } as const;
/** Likewise, of its tool for long results. */
export const RESULT_TOOL_NAMES = {
  usual: "read_result",
  reserved: "flowgate_read_result",
} as const;

/** The label, in the form, of the field that names it. */
export const NAME_LABELS = { tool: "Tool", resource: "URI", prompt: "Prompt" };

export interface Entry extends Tool, GateValues {
  readonly validate: Validator;
  readonly validateOutput: Validator | undefined;
  /** For a resource whose URI has variables. */
  readonly template: UriTemplate | undefined;
  /** The key of the source that runs it. */
  readonly source: string;
  readonly route: Route;
  /** All that decides what a call does. It leaves out what only describes the tool. */
  readonly behaviour: unknown;
  readonly definition: Declaration["definition"];
  readonly timeoutSeconds: number;
  readonly exposeClaims: boolean;
  /** The key of the connection whose token its calls get. */
  readonly connection: string | undefined;
  readonly warnings: readonly Problem[];
  readonly whyUnsendable: Declaration["whyUnsendable"];
}

/** Throws `ProblemError` if it must be held back. */
export function entryFromDeclaration(
  declaration: Declaration,
  source: string,
  schemas: Schemas,
): Entry {
  const { kind, name, fields, route, node } = declaration;
  function read<T>(field: string, parse: (text: string) => T): T {
    try {
      return parse(fields[field] ?? "");
    } catch (error) {
      const cause = messageOf(error);
      const label = declaration.labelOf?.(field) ?? field;
      const message = `Its field "${label}" cannot be used: ${cause}${
        cause.endsWith("?") ? "" : "."
      }`;
      throw new ProblemError(
        "invalid-field",
        message,
        declaration.setting ? `Fix ${declaration.setting}.` : "Fix it and deploy.",
        `Fix ${label}: ${cause}`,
      );
    }
  }

  const uri = kind === "resource" ? read("uri", (text) => new UriTemplate(text)) : undefined;
  if (!uri && !NAME.test(name)) {
    const field = `${NAME_LABELS[kind]} field`;
    const message = name === "" ? `Its ${field} is empty.` : `Its ${field} is not a valid name.`;
    const fix = "Give it 1 to 64 letters, digits, _ and -.";
    const brief = `Give ${NAME_LABELS[kind]} 1 to 64 letters, digits, _ and -`;
    throw new ProblemError("invalid-name", message, fix, brief);
  }
  const input = read("schema", (text) => inputSchema(text, uri, schemas));
  const output = read(
    "outputSchema",
    (text) => /^(\{\s*\})?$/.test(text) ? undefined : schemas.output(JSON.parse(text)),
  );
  const gates = GATES.map((gate) => {
    const { name } = gate.field;
    return [name, read(name, (text) => gate.parse(text, { kind, schema: input.schema }))];
  });
  const background = read("background", parseFlag);
  const usualTimeout = background ? BACKGROUND_TIMEOUT_SECONDS : DEFAULT_TIMEOUT_SECONDS;
  return {
    ...Object.fromEntries(gates) as GateValues,
    ...declaration.gates,
    kind,
    name,
    node,
    source,
    route,
    behaviour: [
      declaration.destination,
      declaration.gates,
      Object.entries(fields).filter(([name, text]) => text && !NOT_BEHAVIOUR.includes(name)),
      withoutProse(input.schema),
      output && withoutProse(output.schema),
    ],
    definition: declaration.definition,
    background,
    title: fields["title"] ?? "",
    description: fields["description"] ?? "",
    mimeType: mimeTypeOf(name, fields["mimeType"] ?? ""),
    view: read("view", parseView),
    visibility: declaration.visibility,
    schema: input.schema,
    validate: input.validate,
    outputSchema: output?.schema,
    validateOutput: output?.validate,
    template: uri?.variables.length ? uri : undefined,

    hints: {
      readOnly: read("readOnly", parseFlag),
      destructive: read("destructive", parseFlag),
      idempotent: read("idempotent", parseFlag),
    },
    timeoutSeconds: read("timeout", (text) => text === "" ? usualTimeout : timeout(text)),
    exposeClaims: read("exposeClaims", parseFlag),
    connection: fields["connection"] || undefined,
    whyUnsendable: declaration.whyUnsendable,
    warnings: [
      ...input.misspellings,
      ...output?.misspellings ?? [],
      ...kind === "tool" ? input.portabilityProblems : [],
    ],
  };
}

/** Each variable of a URI template is an argument, and is text unless the schema says more. */
function inputSchema(text: string, uri: UriTemplate | undefined, schemas: Schemas): CompiledSchema {
  const input = schemas.input(JSON.parse(text || "{}"));
  uri?.requireVariables(Object.keys(propertiesOf(input.schema)));
  if (!uri?.variables.length) return input;
  const variables = Object.fromEntries(
    uri.variables.map((variable) => [variable, { type: "string" }]),
  );
  return schemas.input({
    ...input.schema,
    properties: { ...variables, ...propertiesOf(input.schema) },
  });
}

function withoutProse(schema: JsonObject): JsonObject {
  return mapSchema(
    schema,
    ({ title: _, description: _d, examples: _e, $comment: _c, ...part }) => part,
  );
}

function timeout(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0 && seconds <= MAX_TIMEOUT_SECONDS)) {
    throw new Error(`it must be a number of seconds, above 0 and up to ${MAX_TIMEOUT_SECONDS}`);
  }
  return seconds;
}
