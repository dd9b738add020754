// A tunnel is a GET whose body stays open. Each line of it is a request with calls, which so skips
// Express. It carries one at a time, and ends each answer with the line "end".
// deno-lint-ignore-file no-unused-vars

const GATEWAY_HEADER =
  /^(host|authorization|x-flowgate-secret|content-(type|length)|transfer-encoding)$/;
const MAX_LINE_CHARACTERS = 65536;

const tunnels = new Set();

// A proxy may cut off a request that stays open. It adds headers, or writes them with capitals.
function isDirect({ rawHeaders }) {
  return rawHeaders.every((text, index) => index % 2 === 1 || GATEWAY_HEADER.test(text));
}

// To a Stream it looks like a response.
class Tunnel {
  constructor(request, response, given) {
    this.response = response;
    this.given = given;
    this.unread = "";
    this.isBusy = false;
    this.isClosing = false;
    tunnels.add(this);
    response.setHeader("content-type", "application/x-ndjson");
    response.on("close", () => tunnels.delete(this));
    for (const side of [request, response]) side.on("error", () => response.destroy());
    request.setEncoding("utf8");
    request.on("data", (text) => this.read(text).catch((error) => dropRequest(response, error)));
    request.on("end", () => this.close());
  }

  async read(text) {
    if (this.isClosing) return;
    const line = this.unread + text;
    if (this.isBusy || line.length > MAX_LINE_CHARACTERS) throw new Error("it overran its tunnel");
    this.unread = text.endsWith("\n") ? "" : line;
    if (this.unread) return;
    this.isBusy = true;
    // The gateway begins with a blank line, to see that lines arrive.
    if (line === "\n") return this.end("");
    // With this node's own JSON.parse, a list in the arguments would be no `instanceof Array`.
    const body = RED.util.evaluateNodeProperty(line, "json");
    const refusal = await takeCalls(body, this.given, this);
    if (refusal === "repeated") this.response.destroy();
    else if (refusal) this.sayClosed();
  }

  // The request that it carries may hold calls to other nodes, so that is answered first.
  close() {
    if (!this.isClosing && !this.isBusy) this.sayClosed();
    this.isClosing = true;
  }

  // This proves to the gateway that a request with no answer was not taken.
  sayClosed() {
    this.isClosing = true;
    this.response.end('"closed"\n');
  }

  get destroyed() {
    return this.response.destroyed;
  }

  get writableLength() {
    return this.response.writableLength;
  }

  write(text) {
    this.response.write(text);
  }

  end(text) {
    this.isBusy = false;
    this.response.write(`${text}"end"\n`);
    if (this.isClosing) this.sayClosed();
  }
}
