// Takes calls from the flowgate gateway. `flowgate install` replaces this code, so do not edit it.
//
// A request holds a list of calls. The response is a stream of JSON lines, one for each thing that the flow says.

const secret = String(env.get("FLOWGATE_SECRET") ?? "").trim();
const hasSecret = secret.length >= 32;
const topic = env.get("topic");
const readGlobal = util.promisify(global.get);
const TICK_MS = 125;
const TICKS_PER_HEARTBEAT = 120;
const MAX_UNWRITTEN = 65536;
const MAX_GATEWAYS = 64;

const streams = new Set();
const unflushed = new Set();
let ticker;
let lastChecked;
// Spares a busy node from reading the table of gateways more than once a tick.
let lastGatewayKey;
let callCount = 0;
let statusTimer;

function isSecret(given) {
  if (typeof given !== "string") return false;
  let difference = given.length ^ secret.length;
  for (let index = 0; index < given.length; index++) {
    difference |= given.charCodeAt(index) ^ secret.charCodeAt(index % secret.length);
  }
  return difference === 0;
}

// The gateway says which fields it checked the calls against. If a deploy has changed one, it must decide again.
function fieldsStillHold(checked) {
  if (checked === lastChecked) return true;
  // env.get gives a copy, which may lack keys such as `constructor`.
  const asText = (value) =>
    JSON.stringify(value ?? null, (key, item) => key in Object.prototype ? undefined : item);
  const same = ([name, value]) => asText(env.get(name)) === asText(value);
  if (!Object.entries(JSON.parse(checked)).every(same)) return false;
  lastChecked = checked;
  return true;
}

// mcp-out posts only to addresses in this table, so a forged call id makes it contact nothing.
async function rememberGateway({ key, callback }) {
  const known = await readGlobal("flowgateCallbacks") ?? {};
  if (known[key] !== callback) {
    const kept = Object.entries(known).slice(1 - MAX_GATEWAYS);
    global.set("flowgateCallbacks", Object.fromEntries([...kept, [key, callback]]));
  }
  lastGatewayKey = key;
}

function refuse(response, status, reason) {
  response.writeHead(status, { "x-flowgate-refusal": reason, "content-length": 0 });
  response.end();
}

// Each touch of an Express response is slow, so one that is answered at once gets only a header and an end.
function openStream(response, ids, maxResultBytes) {
  const waiting = new Set(ids);
  let unwritten = "";
  let hasBegun = false;
  let ticks = 0;
  const write = (text) => {
    if (response.destroyed) return stream.close("");
    if (!hasBegun) {
      hasBegun = true;
      response.setHeader("cache-control", "no-transform");
      response.setHeader("x-accel-buffering", "no");
      response.on("error", () => stream.close(""));
      response.on("close", () => stream.close(""));
    }
    response.write(text);
  };
  const stream = {
    close(lastLine) {
      if (!streams.delete(stream)) return;
      waiting.clear();
      if (!response.destroyed) response.end(unwritten + lastLine);
      // A message that the flow parks must not pin the request.
      response = undefined;
      unwritten = "";
    },
    reply(id, line, isFinal) {
      // A write after the end can bring Node-RED down, so a second answer stops here.
      if (!waiting.has(id)) return;
      const bytes = Buffer.byteLength(line);
      if (bytes > maxResultBytes) {
        if (!isFinal) return;
        line = JSON.stringify({ id, as: "too-large", bytes });
      }
      if (isFinal) waiting.delete(id);
      if (waiting.size === 0) return stream.close(`${line}\n`);
      if (!isFinal && response.writableLength + unwritten.length >= maxResultBytes) return;
      unwritten += `${line}\n`;
      if (unwritten.length > MAX_UNWRITTEN) stream.flush();
      else flushSoon(stream);
    },
    flush() {
      const text = unwritten;
      unwritten = "";
      if (text) write(text);
    },
    // A blank line tells the gateway that the calls arrived, and later keeps proxies from giving up.
    tick() {
      if (ticks++ % TICKS_PER_HEARTBEAT === 1) write("\n");
    },
  };
  streams.add(stream);
  response.setHeader("content-type", "application/x-ndjson");
  ticker ??= setTimeout(tick, TICK_MS);
  return stream;
}

// The lines of one turn of the event loop share a write. A message to this very node arrives in the next turn.
function flushSoon(stream) {
  const isFirst = unflushed.size === 0;
  unflushed.add(stream);
  // Last, because with runtimeSyncDelivery the message arrives at once.
  if (isFirst) node.send([null, null, {}], false);
}

function flush() {
  for (const stream of unflushed) stream.flush();
  unflushed.clear();
}

function tick() {
  // A plug-in, such as a debugger, may have held the message to this node back.
  flush();
  lastGatewayKey = undefined;
  for (const stream of streams) stream.tick();
  ticker = streams.size > 0 ? setTimeout(tick, TICK_MS) : undefined;
}

// Answers one call and no other. It returns false for another id, which mcp-out then posts to the gateway.
function replyFunction(stream, ownId) {
  return (id, line, isFinal) => {
    if (id === ownId) stream.reply(id, line, isFinal);
    return id === ownId;
  };
}

// Late, so that a busy node sends few, and because a subflow drops a status that comes while it is starting.
function showStatus() {
  statusTimer ??= setTimeout(() => {
    statusTimer = undefined;
    if (!hasSecret) {
      node.status({ fill: "red", shape: "ring", text: "no secret: run flowgate install" });
    } else if (callCount === 0) node.status({ fill: "green", shape: "ring", text: "ready" });
    else {node.status({
        fill: "green",
        shape: "dot",
        text: callCount === 1 ? "1 call" : `${callCount} calls`,
      });}
  }, 500);
}

async function accept(request, response) {
  const body = request.body;
  request.body = undefined;
  if (!hasSecret) return refuse(response, 503, "no-secret");
  if (!isSecret(request.headers["x-flowgate-secret"])) return refuse(response, 403, "wrong-secret");
  if (!Array.isArray(body?.calls)) return refuse(response, 400, "malformed");
  if (body.calls.length === 0) {
    // `doctor` and `install` probe with no calls, so that no flow runs.
    if (body.ping) {
      node.send([null, {
        url: body.gateway.callback + body.ping,
        payload: "{}",
        followRedirects: false,
      }]);
    }
    response.writeHead(200, { "content-type": "application/x-ndjson", "content-length": 0 });
    return response.end();
  }
  if (!fieldsStillHold(body.checked)) return refuse(response, 409, "stale");

  const stream = openStream(response, body.calls.map((call) => call.id), body.maxResultBytes);
  if (body.gateway.key !== lastGatewayKey) {
    await rememberGateway(body.gateway).catch((error) =>
      node.warn(`Callbacks will not work: ${error.message}`)
    );
  }
  for (const call of body.calls) {
    const message = {
      topic: topic || call.mcp.tool,
      payload: call.payload,
      mcp: call.mcp,
      _mcpCallId: call.id,
      _mcpReply: replyFunction(stream, call.id),
    };
    if (call.claims) message.jwtClaims = call.claims;
    node.send(message, false);
  }
  callCount += body.calls.length;
  showStatus();
}

globalThis.flowgate = {
  // An error must not reach a Catch node: its message would hold the request, with the secret and other calls.
  accept: (request, response) =>
    accept(request, response).catch((error) => {
      node.warn(`A request from the gateway failed: ${error.message}`);
      response.destroy();
    }),
  flush,
  stop: () => streams.forEach((stream) => stream.close('{"as":"stopped"}\n')),
};

showStatus();
