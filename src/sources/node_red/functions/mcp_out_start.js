// Sends what the flow says to the flowgate gateway. `flowgate install` replaces this code, so do not edit it.
//
// Nothing here throws: a Catch node that is wired to mcp-out would send the error round in a loop.

const as = String(env.get("as") || "result").trim().toLowerCase();
const emptyMessage = env.get("emptyMessage");
const readGlobal = util.promisify(global.get);
const isFinal = as !== "progress" && as !== "log";
let showsProblem = false;

function asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function resultEvent(msg) {
  if (msg.mcpResult != null) return { as: "whole", result: msg.mcpResult };
  if (Buffer.isBuffer(msg.payload)) {
    return { as: "bytes", base64: msg.payload.toString("base64"), mimeType: msg.mimeType };
  }
  return { as, payload: msg.payload, emptyMessage: msg.emptyMessage || emptyMessage || undefined };
}

function eventOf(msg) {
  switch (as) {
    case "result":
      return resultEvent(msg);
    case "error":
      return {
        as,
        message: asText(
          msg.error?.message || (typeof msg.error === "string" ? msg.error : msg.payload),
        ),
      };
    case "progress":
      return { as, progress: msg.payload, total: msg.total, message: msg.message };
    case "log":
      return { as, data: msg.payload, level: msg.level };
    case "ask":
      return { as, questions: msg.payload };
    default:
      return {
        as: "error",
        message:
          `The mcp-out node is set to "${as}". Set it to result, error, progress, log or ask.`,
      };
  }
}

function lineOf(id, msg) {
  try {
    return JSON.stringify({ id, ...eventOf(msg) });
  } catch (error) {
    const message = `The flow's answer cannot be written as JSON: ${error.message.split("\n")[0]}`;
    return JSON.stringify(
      isFinal ? { id, as: "error", message } : { id, as: "log", level: "error", data: message },
    );
  }
}

function showProblem(text, cure) {
  showsProblem = true;
  node.status({ fill: "red", shape: "ring", text });
  node.warn(`mcp-out: ${text}. ${cure}`);
}

// The way for a message that was rebuilt and has lost its reply function.
async function postCallback(id, line) {
  const known = await readGlobal("flowgateCallbacks") ?? {};
  const key = id.split(".")[0];
  if (!Object.hasOwn(known, key)) {
    return showProblem("unknown call id", "Pass msg._mcpCallId on as mcp-in set it.");
  }
  const url = known[key] + encodeURIComponent(id);
  node.send({ url, payload: line, followRedirects: false, requestTimeout: 30000 }, false);
}

function answer(msg) {
  const id = msg._mcpCallId;
  if (typeof id !== "string") {
    return showProblem(
      "no msg._mcpCallId",
      "A node that builds a new message must copy it from the old one.",
    );
  }
  if (showsProblem) node.status({});
  showsProblem = false;
  const line = lineOf(id, msg);
  if (typeof msg._mcpReply === "function" && msg._mcpReply(id, line, isFinal)) return;
  postCallback(id, line).catch((error) => showProblem("callback failed", error.message));
}

globalThis.flowgate = { answer };
