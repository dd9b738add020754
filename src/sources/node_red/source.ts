/** The tools of one Node-RED: it polls the flows for them, and sends calls to their nodes. */
import type { Config, NodeRedConfig } from "../../config/config.ts";
import { type Answer, describeProblem, type Problem, problemOf } from "../../model.ts";
import type { Fetch } from "../../net/outbound.ts";
import type { PostClient } from "../../net/post_client.ts";
import { randomSecret } from "../../net/secret.ts";
import type { Log } from "../../observe/log.ts";
import {
  type Declaration,
  DID_NOT_RUN,
  failure,
  type Route,
  type Source,
  type SourceCall,
} from "../source.ts";
import { AdminClient, type Deployment, findFlowUrl } from "./admin_client.ts";
import { CallQueue } from "./call_queue.ts";
import { findDeclarations } from "./declarations.ts";
import { createFlowClient } from "./flow_client.ts";
import type { FlowNode } from "./flows.ts";
import type { OpenCalls } from "./open_calls.ts";
import type { SharedRequest } from "./shared_request.ts";

/** On the internal listener; the call's id follows. */
export const CALLBACK_PATH = "/callback/";

export interface ConnectionOptions {
  fetch: Fetch;
  log: Log;
  /** Shared with earlier connections, whose calls may outlast a reload. */
  calls: OpenCalls;
  /** Called with each deployment that differs from the last. */
  onChange: () => void;
  /** What an earlier connection to the same Node-RED last read. */
  flows: readonly FlowNode[] | undefined;
}

export class NodeRedConnection implements Source {
  readonly key = "nodeRed";
  /** As last read. They stay while Node-RED is away. */
  flows: readonly FlowNode[] | undefined;
  declarations: readonly Declaration[] | undefined;
  /** When the flows were last read, in milliseconds since the epoch. */
  readAt: number | undefined;
  /** Why the last poll failed, if it did. */
  problem: Problem | undefined;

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
    this.flows = options.flows;
    this.declarations = this.flows && findDeclarations(this.flows);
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

  async run(route: Route, request: SourceCall): Promise<Answer> {
    if (!this.#sender) await this.refresh();
    if (!this.#sender) return failure("unreachable", `Node-RED cannot be reached. ${DID_NOT_RUN}`);
    const call = this.options.calls.open(this.#key, request);
    const { server, tool, caller: { sub, groups, client, claims }, capabilities, answers } =
      request;
    const json = JSON.stringify({
      id: call.id,
      payload: request.args,
      mcp: { server, tool, caller: { sub, groups, client }, capabilities, answers },
      claims: request.exposeClaims ? claims : undefined,
    });
    this.#sender.queue.add(route, { call, json });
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
      const problem = problemOf(error);
      if (problem.message !== this.problem?.message && !this.#stopped) {
        log.warn(describeProblem(problem));
      }
      this.problem = problem;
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
      this.options.log.debug("Found a new deployment", { rev: deployment.rev });
      this.flows = deployment.flows;
      this.declarations = findDeclarations(deployment.flows);
      this.options.onChange();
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
