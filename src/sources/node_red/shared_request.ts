/** One POST that carries several calls to one node. */
import { type Answer, describeProblem, isJsonObject } from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import { LineSplitter } from "../../net/lines.ts";
import { networkCause } from "../../net/outbound.ts";
import type { PostClient, ResponseListener } from "../../net/post_client.ts";
import { DID_NOT_RUN, failure, MAY_HAVE_RUN, type Route } from "../source.ts";
import { pathOf, type Refusal, refusalOf } from "./flow_client.ts";
import { deliver, type OpenCall } from "./open_calls.ts";

/**
 * `mcp-in` acknowledges within a quarter of a second, unless a deploy took the request from under
 * it.
 */
const ACKNOWLEDGE_MS = 2_000;
const REDEPLOYED = `Node-RED was redeployed or stopped during the call. ${MAY_HAVE_RUN}`;

export interface Outgoing {
  readonly call: OpenCall;
  /** The call as `mcp-in` reads it. */
  readonly json: string;
}

export interface Destination {
  readonly client: PostClient;
  /** JSON that tells `mcp-in` where callbacks go. */
  readonly gateway: string;
  readonly maxResultBytes: number;
  /** The requests under way. */
  readonly requests: Set<SharedRequest>;
}

/** Each call ends by itself, as its answer comes. */
export class SharedRequest implements ResponseListener {
  readonly #waiting = new Map<string, Outgoing>();
  readonly #lines: LineSplitter;
  readonly #abandon: () => void;
  #acknowledged = false;
  /**
   * False once a call has ended without `mcp-in` knowing, so that the response will never end by
   * itself.
   */
  #endsByItself = true;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly destination: Destination,
    private readonly route: Route,
    calls: readonly Outgoing[],
  ) {
    const { client, gateway, maxResultBytes, requests } = destination;
    for (const outgoing of calls) {
      this.#waiting.set(outgoing.call.id, outgoing);
      outgoing.call.onEnd = () => this.#forget(outgoing.call.id);
    }
    // mcp-in replaces an event past the limit, so a longer line belongs to no call.
    this.#lines = new LineSplitter(maxResultBytes, (line) => this.#onLine(line), () => {});
    const body = `{"gateway":${gateway},"checked":${JSON.stringify(route.checked)},` +
      `"maxResultBytes":${maxResultBytes},"calls":[${calls.map(({ json }) => json).join(",")}]}`;
    requests.add(this);
    this.#abandon = client.post(pathOf(route), body, this);
  }

  /**
   * A request that arrives as its node stops is never answered, and would wait out its whole
   * time-out.
   */
  noticeDeploy(): void {
    this.#timer ??= setTimeout(() => {
      if (!this.#acknowledged) this.#endAll(failure("lost", REDEPLOYED));
    }, ACKNOWLEDGE_MS);
  }

  onHead(status: number, headers: ReadonlyMap<string, string>): void {
    this.#acknowledged = true;
    const refusal = refusalOf(status, headers);
    if (refusal) this.#onRefusal(refusal);
  }

  onData(chunk: Uint8Array): void {
    this.#lines.push(chunk);
  }

  onEnd(): void {
    if (this.#waiting.size > 0) {
      this.#endAll(failure("lost", `Node-RED ended the call with no answer. ${MAY_HAVE_RUN}`));
    } else this.#close();
  }

  onError(error: unknown, sent: boolean): void {
    const cause = networkCause(error);
    this.#endAll(
      sent
        ? failure("lost", `The connection to Node-RED was lost (${cause}). ${MAY_HAVE_RUN}`)
        : failure("unreachable", `Node-RED cannot be reached (${cause}). ${DID_NOT_RUN}`),
    );
  }

  #onRefusal(refusal: Refusal): void {
    const { code } = refusal;
    const message = describeProblem(refusal);
    if (code === "stale" || code === "no-route") return this.#endAll({ as: "outdated", message });
    if (code === "unexpected") return this.#endAll(failure("lost", `${message} ${MAY_HAVE_RUN}`));
    if (code !== "too-large" || this.#waiting.size < 2) {
      return this.#endAll(failure("refused", `${message} ${DID_NOT_RUN}`));
    }
    // Nothing has started, and each may fit alone.
    for (const outgoing of this.#waiting.values()) {
      new SharedRequest(this.destination, this.route, [outgoing]);
    }
    this.#waiting.clear();
    this.#close();
  }

  #onLine(line: string): void {
    const event = parseJson(line);
    if (!isJsonObject(event)) return;
    if (event["as"] === "stopped") return this.#endAll(failure("lost", REDEPLOYED));
    const call = typeof event["id"] === "string" ? this.#waiting.get(event["id"])?.call : undefined;
    if (!call) return;
    if (event["as"] !== "progress" && event["as"] !== "log") this.#waiting.delete(call.id);
    deliver(call, event, this.destination.maxResultBytes);
  }

  #forget(id: string): void {
    if (this.#waiting.delete(id)) this.#endsByItself = false;
    if (this.#waiting.size === 0 && !this.#endsByItself) this.#close();
  }

  #endAll(outcome: Answer): void {
    for (const { call } of [...this.#waiting.values()]) call.end(outcome);
    this.#close();
  }

  #close(): void {
    clearTimeout(this.#timer);
    this.destination.requests.delete(this);
    this.#abandon();
  }
}
