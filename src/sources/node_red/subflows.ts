/** The subflows, built from stock nodes alone. */
import type { Field } from "../../access/field.ts";
import type { JsonObject } from "../../model.ts";
import { FIELDS, type SubflowName } from "./fields.ts";
import { type FlowNode, MARKER_VARIABLE, SUBFLOW_VERSION, type Variable } from "./flows.ts";
import callbackFailed from "./functions/callback_failed.js" with { type: "text" };
import mcpInMessage from "./functions/mcp_in_message.js" with { type: "text" };
import mcpInStart from "./functions/mcp_in_start.js" with { type: "text" };
import mcpInStop from "./functions/mcp_in_stop.js" with { type: "text" };
import mcpOutMessage from "./functions/mcp_out_message.js" with { type: "text" };
import mcpOutStart from "./functions/mcp_out_start.js" with { type: "text" };
import { HELP } from "./help.ts";

export const SUBFLOW_NAMES = Object.keys(FIELDS) as SubflowName[];
/** Each instance answers at this path followed by its id. */
export const ROUTE_PREFIX = "/_flowgate/";

const ICONS: Record<SubflowName, string> = {
  "mcp-in": "wrench",
  "mcp-resource": "file-text-o",
  "mcp-prompt": "commenting",
  "mcp-out": "reply",
};

/** The fixed id of a subflow's definition. */
export function subflowId(name: SubflowName): string {
  return `flowgate_${name.replace("-", "_")}`;
}

export function allSubflows(): FlowNode[] {
  return SUBFLOW_NAMES.flatMap((name) => subflow(name));
}

/** A definition followed by its inner nodes. `id` is for upgrading a copy. */
export function subflow(name: SubflowName, id: string = subflowId(name)): FlowNode[] {
  const part = (role: string): string => `${id}_${role}`;
  const node = (
    role: string,
    type: string,
    x: number,
    y: number,
    settings: JsonObject,
  ): FlowNode => {
    return { id: part(role), type, z: id, name: role, ...settings, x, y };
  };
  const code = (
    func: string,
    initialize: string,
    finalize: string,
    wires: string[][],
  ): JsonObject => {
    return { func, initialize, finalize, outputs: wires.length, libs: [], wires };
  };
  const port = (x: number, y: number, role: string): JsonObject => ({
    x,
    y,
    wires: [{ id: part(role), port: 0 }],
  });

  const isOut = name === "mcp-out";
  const definition: FlowNode = {
    id,
    type: "subflow",
    name,
    info: HELP[name],
    category: "MCP",
    color: "#9FD3C7",
    icon: `font-awesome/fa-${ICONS[name]}`,
    in: isOut ? [{ x: 120, y: 80, wires: [{ id: part("answer") }] }] : [],
    out: isOut ? [] : [port(560, 60, "accept")],
    status: port(320, 280, "status"),
    env: [
      ...FIELDS[name].map(formVariable),
      hiddenVariable(MARKER_VARIABLE, "str", `${name}@${SUBFLOW_VERSION}`),
      ...isOut ? [] : [hiddenVariable("FLOWGATE_ROUTE", "env", ROUTE_PREFIX + "${NR_SUBFLOW_ID}")],
    ],
  };
  const own = isOut
    ? [
      node(
        "answer",
        "function",
        340,
        80,
        code(mcpOutMessage, mcpOutStart, "", [[part("callback")]]),
      ),
    ]
    : [
      node("route", "http in", 130, 80, {
        url: "${FLOWGATE_ROUTE}",
        method: "post",
        wires: [[part("accept")]],
      }),
      node(
        "accept",
        "function",
        340,
        80,
        code(mcpInMessage, mcpInStart, mcpInStop, [[], [part("callback")], [part("accept")]]),
      ),
    ];
  return [
    definition,
    ...own,
    node("callback", "http request", 560, 120, {
      method: "POST",
      ret: "txt",
      url: "",
      senderr: true,
      wires: [[]],
    }),
    node("failure", "catch", 130, 200, {
      scope: [part("callback")],
      uncaught: false,
      wires: [[part("warn")]],
    }),
    node("warn", "function", 340, 200, code(callbackFailed, "", "", [])),
    node("status", "status", 130, 280, { scope: [part(isOut ? "answer" : "accept")], wires: [[]] }),
  ];
}

function hiddenVariable(name: string, type: string, value: string): Variable {
  return { name, type, value, ui: { type: "hide" } };
}

function formVariable({ name, label, icon, type, value, choices }: Field): Variable {
  const control = choices
    ? {
      type: "select",
      opts: { opts: choices.map((choice) => ({ l: { "en-US": choice }, v: choice })) },
    }
    : type === "bool"
    ? { type: "checkbox" }
    : { type: "input", opts: { types: [type] } };
  return {
    name,
    type,
    value,
    ui: { icon: `font-awesome/fa-${icon}`, label: { "en-US": label }, ...control },
  };
}

/**
 * A node of one of our subflows, as the editor would save it. `place` has its `id`, `z`, `x`, `y`
 * and `wires`.
 */
export function instance(
  name: SubflowName,
  fields: JsonObject,
  place: JsonObject & { id: string },
): FlowNode {
  const env = Object.entries(fields).map(([key, value]): Variable => {
    const field = FIELDS[name].find((field) => field.name === key);
    if (!field) throw new Error(`${name} has no field ${key}`);
    return {
      name: key,
      type: field.type,
      value: typeof value === "string" ? value : JSON.stringify(value),
    };
  });
  return { ...place, type: `subflow:${subflowId(name)}`, env };
}
