// The tools that `httpTools` makes of one Node-RED's `http in` flows.

import { Buffer } from "node:buffer";
import type { Config } from "../../config/config.ts";
import type { NodeRedInstance } from "../../config/node_reds.ts";
import { type Answer, messageOf, type Problem } from "../../model.ts";
import { networkCause } from "../../net/outbound.ts";
import { PostClient, type ResponseListener } from "../../net/post_client.ts";
import { flowLogin } from "../node_red/link/flow_client.ts";
import type { FlowNode } from "../node_red/admin/flows.ts";
import type { OpenCall, OpenCalls } from "../open_calls.ts";
import type { NodeRedConnection } from "../node_red/source.ts";
import {
  type Backend,
  callerFor,
  failure,
  MAY_HAVE_RUN,
  notRun,
  type PublishedLists,
  type Route,
  type Source,
  type SourceCall,
  tooLarge,
} from "../source.ts";
import type { answerOf } from "./answers.ts";
import { declareHttpTools, type HttpDeclaration } from "./declarations.ts";
import type { HttpTool } from "./http_tool.ts";
import { MAX_PORTABLE_LIST } from "./route_template.ts";
import { takeTurn } from "./turns.ts";
import { FREE_BYTES } from "../../limits/byte_budget.ts";
import { Turns } from "../../limits/turns.ts";

const USUAL_CAUSES = "Usually its message reached no http response node.";
/** The versions of Node-RED that have Express 4.22.1. */
const MISREADS_LONG_LISTS = /^4\.1\.([2-9]|10)\b/;
/** A large answer takes memory before it can be counted, so only a few are read at a time. */
export const LARGE_ANSWERS_AT_ONCE = 4;

/** It holds the tables of every charset, which a gateway with no HTTP tool does not need. */
let answers: Promise<{ answerOf: typeof answerOf }> | undefined;

/** All that it uses of the connection, which does the polling. */
type FlowReader = Readonly<
  Pick<
    NodeRedConnection,
    "nodeRed" | "backend" | "admin" | "flows" | "lists" | "flowUrl" | "problem" | "refresh"
  >
>;

export function httpSourceKey({ setting }: NodeRedInstance): string {
  return `${setting} httpTools`;
}

export class HttpSource implements Source {
  readonly key: string;
  readonly backend: Backend;
  #read:
    | { flows: readonly FlowNode[]; lists: PublishedLists; byId: Map<string, HttpDeclaration> }
    | undefined;
  #sender: { flowUrl: string; client: PostClient } | undefined;
  readonly #largeAnswers = new Turns(LARGE_ANSWERS_AT_ONCE);
  /** By the job's id. */
  readonly #queuedJobs = new Map<string, OpenCall>();

  constructor(
    private readonly config: Config,
    private readonly tools: readonly HttpTool[],
    private readonly connection: FlowReader,
    private readonly calls: OpenCalls,
  ) {
    this.key = httpSourceKey(connection.nodeRed);
    this.backend = connection.backend;
  }

  get declarations(): HttpDeclaration[] | undefined {
    const byId = this.#byId();
    return byId && [...byId.values()];
  }

  get problem(): Problem | undefined {
    return this.connection.problem;
  }

  refresh(): Promise<void> {
    return this.connection.refresh();
  }

  run(route: Route, request: SourceCall): Promise<Answer> {
    const keys = this.#byId()?.get(route.id)?.sender?.turnKeys ?? [];
    return keys.length > 0 ? this.#runInTurn(route, request, keys) : this.#send(route, request, []);
  }

  cancelJob(_routeId: string, jobId: string): void {
    this.#queuedJobs.get(jobId)?.end(notRun("cancelled", "It was cancelled."));
  }

  async #runInTurn(route: Route, request: SourceCall, keys: readonly string[]): Promise<Answer> {
    const { job, timeoutSeconds } = request;
    const call = this.calls.open("http", request, USUAL_CAUSES);
    if (job) this.#queuedJobs.set(job.id, call);
    void takeTurn(this.connection.nodeRed.url, keys, async () => {
      if (job) this.#queuedJobs.delete(job.id);
      if (!call.isOpen) return;
      call.mayHaveStarted = true;
      // The flow goes on if its caller leaves, so the turn lasts until its answer or a whole time-out.
      const signal = new AbortController().signal;
      call.end(await this.#send(route, { ...request, signal }, keys));
    });
    const answer = await call.ended;
    if (call.mayHaveStarted || answer.as !== "failure" || answer.code !== "timeout") return answer;
    const message = `Its calls take turns, and this one's did not come within ${timeoutSeconds} s.`;
    return notRun("timeout", message);
  }

  /** `heldKeys` are those of the turn that the call has. */
  async #send(route: Route, request: SourceCall, heldKeys: readonly string[]): Promise<Answer> {
    const { connection } = this;
    const { answerOf } = await (answers ??= import("./answers.ts"));
    // Routes that were read long ago say nothing of where a path leads now.
    if (connection.problem || !connection.flowUrl) await connection.refresh();
    if (connection.problem || !connection.flowUrl) {
      return notRun("unreachable", "Node-RED cannot be reached.");
    }
    const tool = this.#byId()?.get(route.id);
    const isUnchanged = tool?.route.checked === route.checked && tool.problems.length === 0;
    const hasTurn = tool?.sender?.turnKeys.every((key) => heldKeys.includes(key));
    if (!isUnchanged || !hasTurn || !tool.sender || tool.whyUnsendable?.(request.args)) {
      return { as: "outdated", message: "The tool's route has changed." };
    }

    const { target, body, longList } = tool.sender.request(request.args);
    if (longList !== undefined && !await this.#takesLongLists()) {
      const message = `"${longList}" has more than ${MAX_PORTABLE_LIST} items, which Node-RED ` +
        "4.1.2 to 4.1.10 misread in a query. Send fewer at a time. The tool's " +
        "author can use a POST route, or a later Node-RED whose version flowgate may read.";
      return notRun("refused", message);
    }
    const caller = JSON.stringify(callerFor(request.caller));
    const headers = {
      "x-flowgate-caller": encodeURIComponent(caller),
      ...body !== undefined && { "content-type": "application/json" },
    };
    const call = this.calls.open("http", request, USUAL_CAUSES);
    if (call.isOpen) {
      call.mayHaveStarted = true;
      const { method } = tool.sender.template;
      const listener = listenerFor(
        call,
        this.config.limits.resultBytes,
        this.#largeAnswers,
        (...response) => answerOf(...response, tool.sendsFiles),
      );
      call.onEnd(this.#client(connection.flowUrl).send(method, target, headers, body, listener));
    }
    return await call.ended;
  }

  /** It is asked each time, as Node-RED may have been changed for another version. */
  async #takesLongLists(): Promise<boolean> {
    const settings = await this.connection.admin.readSettings().catch(() => undefined);
    const version = settings?.["version"];
    return typeof version === "string" && !MISREADS_LONG_LISTS.test(version);
  }

  #byId(): Map<string, HttpDeclaration> | undefined {
    const { flows, lists } = this.connection;
    if (flows && (flows !== this.#read?.flows || lists !== this.#read.lists)) {
      const declared = declareHttpTools(this.tools, flows, lists);
      this.#read = { flows, lists, byId: new Map(declared.map((each) => [each.route.id, each])) };
    }
    return this.#read?.byId;
  }

  /** It never carries the shared secret, which any flow could read from the request. */
  #client(flowUrl: string): PostClient {
    if (this.#sender?.flowUrl !== flowUrl) {
      const headers = {
        "accept-encoding": "identity",
        ...flowLogin(this.connection.nodeRed, flowUrl),
      };
      const client = new PostClient(flowUrl, headers, this.config.caCertificates);
      this.#sender = { flowUrl, client };
    }
    return this.#sender.client;
  }
}

function listenerFor(
  call: OpenCall,
  maxBytes: number,
  turns: Turns,
  read: (
    status: number,
    headers: ReadonlyMap<string, string>,
    body: Buffer,
    maxBytes: number,
  ) => Answer,
): ResponseListener {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let hasAskedForTurn = false;
  let head: [number, ReadonlyMap<string, string>];
  return {
    onHead: (status, headers) => void (head = [status, headers]),
    onData(chunk): void {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(Buffer.from(chunk));
      else call.end(tooLarge(Number(head[1].get("content-length")) || "too many", maxBytes));
    },
    pause(): Promise<unknown> | undefined {
      if (bytes <= FREE_BYTES || hasAskedForTurn) return undefined;
      hasAskedForTurn = true;
      return turns.take().then((endTurn) => void call.ended.then(endTurn));
    },
    onEnd(): void {
      try {
        call.end(read(...head, Buffer.concat(chunks), maxBytes));
      } catch (error) {
        call.end(
          failure("lost", `The flow ran, but its answer cannot be read: ${messageOf(error)}`),
        );
      }
    },
    onError(error, sent): void {
      const cause = networkCause(error);
      call.end(
        sent
          ? failure("lost", `The connection to Node-RED was lost (${cause}). ${MAY_HAVE_RUN}`)
          : notRun("unreachable", `Node-RED cannot be reached (${cause}).`),
      );
    },
  };
}
