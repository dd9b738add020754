/**
 * Finds the running instances of `mcp-in`, `mcp-resource` and `mcp-prompt` in a flow file, and
 * reads their fields.
 */
import { suggestion } from "../../config/values.ts";
import type { JsonObject, Kind, NodePlace } from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import { DECIDING_FIELDS, DECLARES, FIELDS, type SubflowName } from "./fields.ts";
import { definitionIdOf, type FlowNode, markerOf, type Variable, variablesOf } from "./flows.ts";

/** Where a call goes, and what it was checked against. */
export interface Route {
  /** The instance's id at run time; inside another subflow that is `OUTER-INNER`. */
  readonly id: string;
  /**
   * JSON of the deciding fields as Node-RED evaluates them. The node refuses a call if its own
   * differ.
   */
  readonly checked: string;
}

export interface Declaration {
  readonly kind: Kind;
  readonly name: string;
  /** Each readable field as trimmed text. */
  readonly fields: Readonly<Record<string, string>>;
  /** Why the node cannot be read, each with its fix. */
  readonly problems: readonly string[];
  readonly route: Route;
  readonly node: NodePlace;
}

/** Subflows inside subflows multiply, and a damaged file may hold a cycle. */
const MAX_NESTING = 16;
const MAX_INSTANCES = 100_000;

export function findDeclarations(flows: readonly FlowNode[]): Declaration[] {
  const definitions = new Map(
    flows.filter(({ type }) => type === "subflow").map((node) => [node.id, node]),
  );
  const instancesIn = Map.groupBy(
    flows.filter((node) => definitionIdOf(node) && !node["d"]),
    (node) => node["z"],
  );
  const declarations: Declaration[] = [];
  let instances = 0;

  function search(container: string, outer: readonly FlowNode[]): void {
    for (const node of instancesIn.get(container) ?? []) {
      const definition = definitions.get(definitionIdOf(node)!);
      if (!definition || outer.length > MAX_NESTING || ++instances > MAX_INSTANCES) continue;
      const marker = markerOf(definition);
      const id = [...outer, node].map(({ id }) => id).join("-");
      if (!marker) search(definition.id, [...outer, node]);
      else if (marker.name) declarations.push(...declaration(marker.name, definition, node, id));
      else if (!marker.text.startsWith("mcp-out@")) {
        declarations.push(unknownVersion(marker.text, node, id));
      }
    }
  }

  for (const tab of flows) if (tab.type === "tab" && !tab["disabled"]) search(tab.id, []);
  return declarations;
}

function placeOf(node: FlowNode): NodePlace {
  return {
    id: node.id,
    tab: String(node["z"]),
    label: typeof node["name"] === "string" ? node["name"] : "",
  };
}

function unknownVersion(marker: string, node: FlowNode, id: string): Declaration {
  const name = variablesOf(node).find(({ name }) => ["tool", "uri", "prompt"].includes(name))
    ?.["value"];
  return {
    kind: "tool",
    name: typeof name === "string" ? name : "",
    fields: {},
    problems: [`Its subflow is ${marker}, which this flowgate does not know. Upgrade flowgate.`],
    route: { id, checked: "" },
    node: placeOf(node),
  };
}

function declaration(
  subflow: SubflowName,
  definition: FlowNode,
  node: FlowNode,
  id: string,
): Declaration[] {
  const declares = DECLARES[subflow];
  if (!declares) return [];
  const known = FIELDS[subflow].map(({ name }) => name);
  // An instance stores only what differs from the definition, and the last entry of a name wins.
  const variables = new Map(
    [...variablesOf(definition), ...variablesOf(node)].map((entry) => [entry.name, entry]),
  );
  const problems: string[] = [];
  const fields: Record<string, string> = {};

  for (const name of variables.keys()) {
    // A misspelt gate must not pass for no gate.
    if (!known.includes(name) && !name.startsWith("FLOWGATE_")) {
      problems.push(
        `It has a field "${name}", ` +
          `which ${subflow} does not know.${suggestion(name, known) || " Remove it."}`,
      );
    }
  }
  // The node evaluates `topic` itself, so that one may come from anywhere.
  for (const name of known.filter((name) => name !== "topic")) {
    const variable = variables.get(name);
    const text = variable ? literalText(variable) : "";
    if (text !== undefined) fields[name] = text.trim();
    else {problems.push(
        `Its field "${name}" is not a plain value. The gateway cannot see variables, ` +
          "so type the value in.",
      );}
  }

  const deciding = [declares.nameField, ...DECIDING_FIELDS];
  const checked: JsonObject = Object.fromEntries(
    deciding.map((name) => [name, evaluate(variables.get(name))]),
  );
  const route = { id, checked: problems.length > 0 ? "" : JSON.stringify(checked) };
  return [{
    kind: declares.kind,
    name: fields[declares.nameField] ?? "",
    fields,
    problems,
    route,
    node: placeOf(node),
  }];
}

const PROSE_FIELDS = ["description", "schema", "outputSchema"];

function literalText({ name, type, value }: Variable): string | undefined {
  const isPlainType = type === "str" || type === "num" || type === "bool" || type === "json";
  if (!isPlainType || !["string", "number", "boolean"].includes(typeof value)) return undefined;
  // Node-RED replaces a value that is one `${NAME}`. Elsewhere in a gate it is a mistake; in prose
  // it may be meant.
  const variable = PROSE_FIELDS.includes(name) ? /^\$[{(]\S+[})]$/ : /\$[{(]/;
  return variable.test(String(value)) ? undefined : String(value);
}

/** What `env.get` gives inside the node. */
function evaluate(variable: Variable | undefined): unknown {
  const text = variable && literalText(variable);
  if (text === undefined) return null;
  if (variable?.["type"] === "bool") return text === "true";
  if (variable?.["type"] === "num") return Number(text);
  return variable?.["type"] === "json" ? parseJson(text) ?? null : text;
}
