// `echo_tool`: answers with what it was sent, to test a connection.

import type { Builtin } from "./builtin.ts";

export const echoTool: Builtin = {
  description: "Returns the message in upper case. Use it to check the connection.",
  schema: {
    type: "object",
    properties: { message: { type: "string", description: "Any text." } },
    required: ["message"],
    additionalProperties: false,
  },
  run: ({ message }) => ({ as: "result", payload: String(message).toUpperCase() }),
};
