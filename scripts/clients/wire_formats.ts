// As much of four models' APIs as a client needs to offer tools, call one, and report its result.

import type { JsonObject } from "../../src/model.ts";

// deno-lint-ignore no-explicit-any -- each API has its own shapes, and few fields are read
type Untyped = any;

export interface Turn {
  tools: string[];
  results: string[];
}

/** A tool call, or undefined for a last word. */
export type Reply = { id: string; name: string; args: JsonObject } | undefined;

interface WireFormat {
  path: RegExp;
  read(body: Untyped): Turn;
  write(reply: Reply, body: Untyped): Response;
}

const LAST_WORD = "Finished.";

function textOf(content: unknown): string {
  return typeof content === "string" ? content : JSON.stringify(content);
}

function eventStream(events: readonly Untyped[], end = ""): Response {
  const lines = events.map((event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
  );
  return new Response(lines.join("") + end, { headers: { "content-type": "text/event-stream" } });
}

const anthropic: WireFormat = {
  path: /\/messages$/,
  read: ({ tools = [], messages }) => ({
    tools: tools.map(({ name }: Untyped) => name),
    results: messages.flatMap(({ content }: Untyped) => content)
      .filter(({ type }: Untyped) => type === "tool_result")
      .map(({ content }: Untyped) => textOf(content)),
  }),
  write(reply, { model }) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: crypto.randomUUID(), type: "message", role: "assistant", model, usage };
    const [content_block, delta] = reply
      ? [
        { type: "tool_use", id: reply.id, name: reply.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(reply.args) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text: LAST_WORD }];
    return eventStream([
      { type: "message_start", message: { ...message, content: [] } },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: reply ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },
};

const openAiResponses: WireFormat = {
  path: /\/responses$/,
  read: ({ tools = [], input }) => ({
    tools: tools.flatMap(({ name = "", tools: inner }: Untyped) =>
      inner?.map((tool: Untyped) => `${name}__${tool.name}`) ?? name
    ),
    results: input.filter(({ type }: Untyped) => type === "function_call_output")
      .map(({ output }: Untyped) => textOf(output)),
  }),
  write(reply, { tools = [] }) {
    const namespace = tools.find(({ name, type }: Untyped) =>
      type === "namespace" && reply?.name.startsWith(`${name}__`)
    )?.name;
    const item = reply
      ? {
        type: "function_call",
        call_id: reply.id,
        namespace,
        name: namespace ? reply.name.slice(namespace.length + 2) : reply.name,
        arguments: JSON.stringify(reply.args),
      }
      : { type: "message", role: "assistant", content: [{ type: "output_text", text: LAST_WORD }] };
    const response = { id: crypto.randomUUID() };
    return eventStream([
      { type: "response.created", response },
      { type: "response.output_item.done", item },
      { type: "response.completed", response },
    ]);
  },
};

const openAiChat: WireFormat = {
  path: /\/chat\/completions$/,
  read: ({ tools = [], messages }) => ({
    tools: tools.map((tool: Untyped) => tool.function.name),
    results: messages.filter(({ role }: Untyped) => role === "tool")
      .map(({ content }: Untyped) => textOf(content)),
  }),
  write(reply, { stream }) {
    const call = reply && { name: reply.name, arguments: JSON.stringify(reply.args) };
    const message = reply
      ? {
        role: "assistant",
        tool_calls: [{ index: 0, id: reply.id, type: "function", function: call }],
      }
      : { role: "assistant", content: LAST_WORD };
    if (!stream) return Response.json({ choices: [{ message }] });
    const choice = { index: 0, delta: message, finish_reason: reply ? "tool_calls" : "stop" };
    return eventStream([{ choices: [choice] }], "data: [DONE]\n\n");
  },
};

const gemini: WireFormat = {
  path: /:streamGenerateContent$/,
  read: ({ tools = [], contents }) => ({
    tools: tools.flatMap(({ functionDeclarations = [] }: Untyped) => functionDeclarations)
      .map(({ name }: Untyped) => name),
    results: contents.flatMap(({ parts }: Untyped) => parts)
      .flatMap(({ functionResponse }: Untyped) => functionResponse?.response ?? []).map(textOf),
  }),
  write(reply) {
    const content = {
      role: "model",
      parts: [reply ? { functionCall: reply } : { text: LAST_WORD }],
    };
    return eventStream([{ candidates: [{ content, finishReason: "STOP" }] }]);
  },
};

export const WIRE_FORMATS: readonly WireFormat[] = [anthropic, openAiResponses, openAiChat, gemini];
