/** Requests of every kind and revision, mostly with a good token, so that they get past sign-in. */
import * as fc from "fast-check";
import { type JsonObject, REVISIONS } from "../../src/model.ts";
import { MODERN } from "../../tests/support/mcp.ts";
import { awkwardText, damaged, headerText, sometimesTorn, toJson } from "./damage.ts";
import type { Rig } from "./rig.ts";
import type { Target } from "./run.ts";
import { ARGUMENTS } from "./samples.ts";

const QUESTION = { message: "Where?", schema: { room: { type: "string" } } };
const BLOCKS = [{ type: "text", text: "a" }, {
  type: "audio",
  data: "AAAA",
  mimeType: "audio/wav",
}];

const mirror = (as: string, fields: JsonObject): [string, JsonObject] => {
  return ["tools/call", { name: "mirror", arguments: { as, fields }, _meta: { progressToken: 1 } }];
};
const CALLS: [string, JsonObject][] = [
  ["initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "fuzz", version: "1" },
  }],
  ["server/discover", {}],
  ["ping", {}],
  ["logging/setLevel", { level: "info" }],
  ["tools/list", { cursor: "a" }],
  ["prompts/list", {}],
  ["resources/templates/list", {}],
  ["tools/call", { name: "book", arguments: ARGUMENTS }],
  ["tools/call", { name: "scoped" }],
  ["tools/call", { name: "echo_tool", arguments: { message: "a" } }],
  ["tools/call", { name: "get_flow", arguments: { id: "tab" } }],
  ["tools/call", {
    name: "risky",
    requestState: "v1.e30.AAAA",
    inputResponses: { approval: { action: "accept" } },
  }],
  ["tools/call", { name: "risky", arguments: { door: "shed" } }],
  mirror("result", { payload: BLOCKS }),
  mirror("result", {
    mcpResult: { content: BLOCKS, structuredContent: { a: 1 }, isError: false, _meta: {} },
  }),
  mirror("error", { error: { message: "No" } }),
  mirror("progress", { payload: 1, total: 2, message: "Half" }),
  mirror("log", { payload: "Busy", level: "warn" }),
  mirror("ask", { payload: { where: QUESTION, roots: { method: "roots/list" } } }),
  ["resources/read", { uri: "notes://7/text" }],
  ["prompts/get", { name: "plan", arguments: { room: "hall", guests: "2" } }],
  ["completion/complete", {
    ref: { type: "ref/prompt", name: "plan" },
    argument: { name: "room", value: "h" },
  }],
  ["subscriptions/listen", { notifications: { toolsListChanged: true } }],
];

const ENVELOPE = {
  "io.modelcontextprotocol/protocolVersion": MODERN,
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} }, roots: {} },
  "io.modelcontextprotocol/logLevel": "debug",
};

// deno-fmt-ignore
const WORDS = [
  ...REVISIONS, ...new Set(CALLS.map(([method]) => method)), ...Object.keys(ENVELOPE), "id", "method", "params", "result",
  "error", "_meta", "name", "arguments", "task", "requestState", "inputResponses", "resultType", "input_required",
  "notifications/cancelled", "book", "room", "type", "text/event-stream", "*/*", ";q=", "=?base64?", "127.0.0.1", "::1%",
];
// deno-fmt-ignore
const HEADERS = [
  "accept", "authorization", "content-type", "content-length", "transfer-encoding", "content-encoding", "origin", "host",
  "mcp-protocol-version", "mcp-method", "mcp-name", "mcp-session-id", "last-event-id", "x-forwarded-for",
  "x-forwarded-host", "access-control-request-headers", "cookie",
];
const OTHER_PATHS = [
  "/mcp/home/oauth/register",
  "/mcp/home/.well-known/oauth-protected-resource",
  "/.well-known/oauth-authorization-server/mcp/home",
];
const INTERNAL_PATHS = [
  "/",
  "/?server=home&groups=staff",
  "/metrics",
  "/readyz",
  "/callback/key.id",
];

interface Input {
  listener: "public" | "internal";
  method: string;
  path: string;
  headers: Record<string, string>;
  body: string;
}

function mcpRequests(method: string, params: JsonObject, revision: string): fc.Arbitrary<Input> {
  const name = params["name"] ?? params["uri"];
  const headers = {
    "mcp-protocol-version": revision,
    ...revision === MODERN &&
      { "mcp-method": method, ...typeof name === "string" && { "mcp-name": name } },
  };
  if (revision === MODERN) {
    params = { ...params, _meta: { ...ENVELOPE, ...params["_meta"] as JsonObject } };
  }
  const frame = { jsonrpc: "2.0", id: 1, method, params };
  const frames = revision === "2025-03-26" ? [frame, [frame, { ...frame, id: 2 }]] : [frame];
  // A damaged frame is mostly refused at once, so two in three leave it whole and damage only what
  // it carries.
  const bodies = fc.oneof(
    damaged(frames, WORDS),
    damaged([params], WORDS).map((params) => ({ ...frame, params })),
    damaged([params["arguments"] ?? {}], WORDS).map((args) => ({
      ...frame,
      params: { ...params, arguments: args },
    })),
  );
  return fc.record({
    listener: fc.constant("public"),
    method: fc.constant("POST"),
    path: fc.constantFrom("/mcp/pinned", ...Array<string>(7).fill("/mcp/home")),
    headers: fc.constant(headers),
    body: bodies.map(toJson),
  });
}

function otherRequests(listener: Input["listener"], paths: readonly string[]): fc.Arbitrary<Input> {
  return fc.record({
    listener: fc.constant(listener),
    method: fc.constantFrom("GET", "GET", "POST", "POST", "HEAD", "OPTIONS", "DELETE"),
    path: sometimesTorn(fc.constantFrom(...paths)).map((path) => path.replace(/^\/?/, "/")),
    headers: fc.constant({}),
    body: damaged([{ client_name: "fuzz", redirect_uris: ["app:callback"] }], WORDS).map(toJson),
  });
}

export async function requestsTarget(rig: Rig): Promise<Target<Input>> {
  const usual = {
    authorization: `Bearer ${await rig.issuer.token({ groups: ["staff"] })}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const mcp = fc.oneof(...CALLS.flatMap(([method, params]) => {
    return [...REVISIONS, MODERN, MODERN].map((revision) => mcpRequests(method, params, revision));
  }));
  const requests = fc.oneof(
    { weight: 12, arbitrary: mcp },
    mcp.chain((input) =>
      sometimesTorn(fc.constant(input.body)).map((body) => ({ ...input, body }))
    ),
    otherRequests("public", ["/mcp/home", ...OTHER_PATHS]),
    otherRequests("internal", INTERNAL_PATHS),
  );
  const oddHeaders = fc.oneof(
    { weight: 4, arbitrary: fc.constant({}) },
    fc.dictionary(fc.constantFrom(...HEADERS), sometimesTorn(awkwardText(WORDS)).map(headerText), {
      maxKeys: 2,
    }),
  );
  return {
    inputs: fc.tuple(requests, oddHeaders).map(([input, odd]) => ({
      ...input,
      headers: { ...input.headers, ...odd },
    })),
    async take({ listener, method, path, headers, body }): Promise<string> {
      const init = {
        method,
        headers: { ...usual, ...headers },
        body: method === "POST" ? body : null,
      };
      const { status, text } = await rig.send(path, init, listener);
      if (status !== 200) return `status ${status}`;
      if (!path.startsWith("/mcp/") || method !== "POST") return "document";
      return text.includes('"isError":true')
        ? "tool error"
        : text.includes('"result":')
        ? "result"
        : "JSON-RPC error";
    },
  };
}
