// The SDK's server, with refusals that a model can read and text that every client can take.

import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  ProtocolError,
  ProtocolErrorCode,
  type Result,
  Server,
  type ServerContext,
  specTypeSchemas,
  type Transport,
} from "@modelcontextprotocol/server";
import { isJsonObject } from "../model.ts";
import { wellFormed } from "../net/json.ts";

type Handler = (request: JSONRPCRequest, context: ServerContext) => Promise<Result>;

const REQUEST_TYPES: Readonly<Record<string, keyof typeof specTypeSchemas>> = {
  "initialize": "InitializeRequest",
  "ping": "PingRequest",
  "logging/setLevel": "SetLevelRequest",
  "tools/list": "ListToolsRequest",
  "tools/call": "CallToolRequest",
  "prompts/list": "ListPromptsRequest",
  "prompts/get": "GetPromptRequest",
  "resources/list": "ListResourcesRequest",
  "resources/templates/list": "ListResourceTemplatesRequest",
  "resources/read": "ReadResourceRequest",
  "completion/complete": "CompleteRequest",
};
const MAX_PROBLEMS_NAMED = 5;

export class TidyServer extends Server {
  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(withWellFormedText(message), options);
    return super.connect(transport);
  }

  /** The SDK's own refusal is a dump of its validator's output. */
  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    return (request, context) =>
      wrapped(request, context).catch((error: unknown) => {
        const isRefusal = error instanceof ProtocolError &&
          error.code === ProtocolErrorCode.InvalidParams;
        const problems = isRefusal ? problemsWith(request) : [];
        if (problems.length === 0) throw error;
        const message = `Invalid params for ${method}: ${problems.join("; ")}.`;
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
      });
  }
}

/** The id is the client's own, and must come back as it was. */
function withWellFormedText(message: JSONRPCMessage): JSONRPCMessage {
  const repaired = wellFormed(message);
  if (repaired === message || !("id" in message)) return repaired;
  return { ...repaired, id: message.id } as JSONRPCMessage;
}

function problemsWith(request: JSONRPCRequest): string[] {
  const type = REQUEST_TYPES[request.method];
  const { issues = [] } = type ? specTypeSchemas[type]["~standard"].validate(request) : {};
  return issues.slice(0, MAX_PROBLEMS_NAMED).map(({ path = [], message }) => {
    const steps = path.map((step) => String(isJsonObject(step) ? step["key"] : step));
    const problem = message.replace(/^Invalid \w+: /, "").slice(0, 200);
    return `${JSON.stringify(steps.join(".").slice(0, 200))}: ${problem}`;
  });
}
