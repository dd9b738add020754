// A stand-in for a language model, which makes the tool calls that a plan asks for.

import type { JsonObject } from "../../src/model.ts";
import { type Reply, type Turn, WIRE_FORMATS } from "./wire_formats.ts";

export interface ToolCall {
  /** Without the prefix that a client adds. */
  tool: string;
  args: JsonObject;
}

/** Given the results so far, it names the next call, or none to end the conversation. */
export type Plan = (
  results: readonly string[],
) => ToolCall | undefined | Promise<ToolCall | undefined>;

/** Each client puts the server's name, `home`, before a tool's in its own way. */
const OURS = /^(?:mcp_+)?home_+(.+)/;

export class Model implements AsyncDisposable {
  /** The gateway's tools, as the client last offered them. */
  tools: string[] = [];
  /** What the client last reported of the calls in this conversation. */
  results: readonly string[] = [];
  #plan: Plan = () => undefined;
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    return this.#answer(request);
  });
  readonly url: string = `http://127.0.0.1:${this.#server.addr.port}`;

  begin(plan: Plan): void {
    [this.#plan, this.tools, this.results] = [plan, [], []];
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.shutdown();
  }

  async #answer(request: Request): Promise<Response> {
    const format = WIRE_FORMATS.find(({ path }) => path.test(new URL(request.url).pathname));
    if (!format || request.method !== "POST") return new Response(null, { status: 404 });
    const body = await request.json();
    return format.write(await this.#decide(format.read(body)), body);
  }

  async #decide({ tools, results }: Turn): Promise<Reply> {
    const ours = new Map(tools.map((name) => [OURS.exec(name)?.[1], name]));
    ours.delete(undefined);
    // Clients also ask for titles and summaries.
    if (ours.size === 0) return undefined;
    this.tools = [...ours.keys()] as string[];
    this.results = results;
    const call = await this.#plan(results);
    const name = call && ours.get(call.tool);
    return call && name ? { id: `call_${results.length}`, name, args: call.args } : undefined;
  }
}
