import type { Config, NodeRedConfig } from "../../config/config.ts";
import { type Answer, type JsonObject, messageOf } from "../../model.ts";
import type { Fetch } from "../../net/outbound.ts";
import type { PostClient } from "../../net/post_client.ts";
import { randomSecret } from "../../net/secret.ts";
import type { Log } from "../../observe/log.ts";
import { AdminClient, type Deployment, findFlowUrl } from "./admin_client.ts";
import { CallQueue } from "./call_queue.ts";
import type { Route } from "./declarations.ts";
import { createFlowClient } from "./flow_client.ts";
import type { FlowNode } from "./flows.ts";
import {
  type CallOptions,
  DID_NOT_RUN,
  failure,
  type OpenCalls,
  type Outdated,
} from "./open_calls.ts";
import type { SharedRequest } from "./shared_request.ts";

/** On the internal listener; the call's id follows. */
export const CALLBACK_PATH = "/callback/";

/** What becomes the message in Node-RED. */
export interface FlowMessage {
  payload: JsonObject;
  mcp: JsonObject;
  claims: Readonly<JsonObject> | undefined;
}

export interface ConnectionOptions {
  fetch: Fetch;
  log: Log;
  /** Shared with earlier links, whose calls may outlast a reload. */
  calls: OpenCalls;
  /** Called with each deployment that differs from the last. */
  onFlows: (flows: readonly FlowNode[]) => void;
}

/** The gateway's side of Node-RED: it polls the flows, and sends calls. */
export class NodeRedConnection {
  /** When the flows were last read, in milliseconds since the epoch. */
  readAt: number | undefined;
  /** Why the last poll failed, if it did. */
  problem: string | undefined;

  readonly #admin: AdminClient;
  readonly #key = randomSecret().slice(0, 16);
  readonly #requests = new Set<SharedRequest>();
  #deployment: Deployment | undefined;
  #sender: { flowUrl: string; client: PostClient; queue: CallQueue } | undefined;
  #polling: Promise<void> = Promise.resolve();
  #nextPoll: Promise<void> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #stopped = false;

  constructor(
    private readonly config: Config,
    readonly nodeRed: NodeRedConfig,
    private readonly options: ConnectionOptions,
  ) {
    this.#admin = new AdminClient(nodeRed, options.fetch);
  }

  /**
   * Resolves after a poll that began after this call. Callers share it, and polling goes on from
   * there.
   */
  refresh(): Promise<void> {
    return this.#nextPoll ??= this.#polling.then(() => {
      this.#nextPoll = undefined;
      return this.#polling = this.#poll();
    });
  }

  async call(route: Route, message: FlowMessage, options: CallOptions): Promise<Answer | Outdated> {
    if (!this.#sender) await this.refresh();
    if (!this.#sender) return failure("unreachable", `Node-RED cannot be reached. ${DID_NOT_RUN}`);
    const call = this.options.calls.open(this.#key, options);
    this.#sender.queue.add(route, { call, json: JSON.stringify({ id: call.id, ...message }) });
    return await call.ended;
  }

  /** Stops polling. Calls in flight go on. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    this.#sender?.client.closeIdle();
  }

  async #poll(): Promise<void> {
    if (this.#stopped) return;
    clearTimeout(this.#timer);
    const { log } = this.options;
    try {
      await this.#read();
      if (this.problem) log.info("Node-RED is back");
      this.problem = undefined;
      this.readAt = Date.now();
    } catch (error) {
      if (messageOf(error) !== this.problem && !this.#stopped) log.warn(messageOf(error));
      this.problem = messageOf(error);
    }
    if (!this.#stopped) {
      this.#timer = setTimeout(() => this.refresh(), this.nodeRed.pollSeconds * 1000);
    }
  }

  async #read(): Promise<void> {
    const deployment = await this.#admin.readFlowsSince(this.#deployment);
    // Node-RED may have come back with another httpNodeRoot.
    if (!this.#sender || this.problem) this.#sendTo(await findFlowUrl(this.#admin));
    if (deployment.rev !== this.#deployment?.rev && !this.#stopped) {
      for (const request of this.#requests) request.noticeDeploy();
      this.options.onFlows(deployment.flows);
    }
    this.#deployment = deployment;
  }

  #sendTo(flowUrl: string): void {
    if (flowUrl === this.#sender?.flowUrl) return;
    const { internal, limits, caCertificates } = this.config;
    const client = createFlowClient(this.nodeRed, flowUrl, caCertificates);
    const gateway = JSON.stringify({ key: this.#key, callback: internal.url + CALLBACK_PATH });
    const queue = new CallQueue({
      client,
      gateway,
      maxResultBytes: limits.resultBytes,
      requests: this.#requests,
    });
    this.#sender = { flowUrl, client, queue };
  }
}
