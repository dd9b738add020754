// Try: a form that is made from a tool's schema.

import { neededGroups } from "../../access/needed_groups.ts";
import type { Entry } from "../../catalogue/entry.ts";
import { groupsNamed } from "../../doctor/typed_access.ts";
import { asText, type JsonObject } from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import {
  alternativesOf,
  enumOf,
  jsonType,
  propertiesOf,
  propertyOf,
  typesOf,
} from "../../schema/shape.ts";
import { labelsOf } from "../../web/exact_values.ts";
import { clip } from "../../web/format.ts";
import { button, postForm } from "../../web/forms.ts";
import { type Content, type Html, html } from "../../web/html.ts";
import { card } from "../../web/parts.ts";
import type { PageContext } from "../context.ts";
import { type Control, labelled, picker, selectControl, textControl, tick } from "../forms.ts";
import { onceField } from "../once.ts";
import { toolAddress } from "../parts.ts";
import type { Shown } from "./page.ts";
import type { KnownCaller } from "./users.ts";

const ARGUMENT = "argument.";
const MAX_OPTIONS = 500;

/** The form as it was sent, and what came of it. */
export interface Trial {
  readonly form: URLSearchParams;
  readonly result: Content;
}

export function tryCard(
  context: PageContext,
  { server, tool }: Shown,
  callers: readonly KnownCaller[],
  trial: Trial | undefined,
): Html {
  const form = trial?.form ?? new URLSearchParams();
  const groups = groupsNamed(server, [tool]);
  const ticked = trial ? form.getAll("group") : neededGroups(server, tool);
  const asWhom = { label: "With the groups", name: "group" };
  const names = callers.map(({ caller: { sub, name } }) => {
    return [sub, sub.endsWith(name!) ? sub : `${name} (${sub})`] as const;
  });
  // Enter presses the first button, which must not turn a question into a real call.
  const askAgain = form.get("action") === "foresee" &&
    html`<button name="action" value="foresee" hidden></button>`;
  const fields = html`
    ${askAgain}
    ${argumentControls(tool, form)}
    ${groups.length > 0 && picker(asWhom, groups, ticked)}
    ${tool.confirm && tick("I confirm this call", "confirm", false)}
    <div class="fields">
      ${button("Run it", "primary", ["action", "run"])}
      <p class="hint">It really runs, through its gates, and shows in the activity as Try.</p>
    </div>
    ${names.length > 0 && html`
      <div class="fields for-another">
        ${selectControl({ label: "Or, for", name: "person" }, names, form.get("person") ?? "")}
        ${button("What would happen?", undefined, ["action", "foresee"])}
      </div>
    `}
  `;
  const action = `${toolAddress(server, tool)}#result`;
  return card(
    { id: "try", title: "Try" },
    html`<div class="pair">
      ${postForm(action, onceField(context), fields, "stack")}
      <div id="result">${trial?.result}</div>
    </div>`,
  );
}

export function argumentsIn(form: URLSearchParams, schema: JsonObject): JsonObject {
  const given = [...form].filter(([name, value]) => name.startsWith(ARGUMENT) && value !== "");
  return Object.fromEntries(given.map(([control, text]) => {
    const name = control.slice(ARGUMENT.length);
    return [name, valueOf(text.replaceAll("\r\n", "\n"), propertyOf(schema, name), schema)];
  }));
}

/** The gateway reads text as the schema's type, as it does for a model, unless text fits too. */
function valueOf(text: string, shape: unknown, schema: JsonObject): unknown {
  const options = alternativesOf(shape, schema).flatMap((each) => enumOf(each) ?? []);
  if (options.includes(text)) return text;
  const chosen = options.find((option) => asText(option) === text);
  if (chosen !== undefined) return chosen;
  const value = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  const types = typesOf(shape, schema);
  return types.has("string") && types.has(jsonType(value)) ? value : text;
}

function argumentControls(tool: Entry, form: URLSearchParams): Content {
  if (tool.kind === "resource") {
    const hint = tool.template && "Put a value in place of each part in braces.";
    return textControl({ label: "URI", name: "uri", hint }, form.get("uri") ?? tool.name, true);
  }
  const { schema } = tool;
  const required = [schema["required"]].flat();
  return Object.entries(propertiesOf(schema)).map(([argument, shape]) => {
    const { title, description } = labelsOf(shape);
    const label = title ? `${title} (${clip(argument)})` : clip(argument);
    const [first = {}, ...others] = alternativesOf(shape, schema);
    const usual = "default" in first && ` Default: ${clip(asText(first["default"]))}.`;
    const isRequired = required.includes(argument);
    const control: Control = {
      label: isRequired ? label : `${label}, optional`,
      name: ARGUMENT + argument,
      hint: [description, usual],
    };
    const [value, types] = [form.get(control.name) ?? "", typesOf(shape, schema)];
    const options = first["type"] === "boolean" ? [true, false] : enumOf(first);
    if (options && others.length === 0 && options.length <= MAX_OPTIONS) {
      const texts = ["", ...options.map(asText)];
      return selectControl(control, texts.map((text) => [text, text]), value);
    }
    if (types.has("string") || !(types.has("array") || types.has("object"))) {
      return textControl(control, value);
    }
    const example = types.has("array") ? '["a", "b"]' : '{"a": 1}';
    return labelled(
      control,
      (own) =>
        html`<textarea ${own} placeholder="${example}" spellcheck="false">${value}</textarea>`,
    );
  });
}
