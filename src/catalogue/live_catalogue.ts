/** Keeps the catalogue in step with the configuration and with its sources. */
import type { Config } from "../config/config.ts";
import { describeProblem, type NodeProblem } from "../model.ts";
import { createFetch } from "../net/outbound.ts";
import type { Log } from "../observe/log.ts";
import { BuiltinSource } from "../sources/builtins/source.ts";
import type { NodeStates } from "../sources/node_red/editor_report.ts";
import type { FlowNode } from "../sources/node_red/flows.ts";
import { OpenCalls } from "../sources/node_red/open_calls.ts";
import { NodeRedConnection } from "../sources/node_red/source.ts";
import type { Source } from "../sources/source.ts";
import { Catalogue } from "./catalogue.ts";
import { nodeStates } from "./node_states.ts";

export class LiveCatalogue {
  readonly calls = new OpenCalls();
  readonly #listeners = new Set<() => void>();
  #config: Config;
  #nodeRed: NodeRedConnection | undefined;
  #sources: readonly Source[];
  #current: Catalogue;
  readonly #states = new Map<string, NodeStates>();

  /**
   * It reads nothing until the first `refresh`. One that `isBrief` serves a single call, so it tells
   * neither the editor nor the log about the nodes.
   */
  constructor(config: Config, readonly log: Log, private readonly isBrief = false) {
    this.#config = config;
    this.#nodeRed = this.#connect(undefined);
    this.#sources = this.#listSources();
    this.#current = new Catalogue(config, this.#sources);
  }

  get config(): Config {
    return this.#config;
  }

  get current(): Catalogue {
    return this.#current;
  }

  get nodeRed(): NodeRedConnection | undefined {
    return this.#nodeRed;
  }

  source(key: string): Source | undefined {
    return this.#sources.find((source) => source.key === key);
  }

  /** Reads every source now, and keeps polling from then on. It never rejects. */
  async refresh(): Promise<void> {
    await Promise.all(this.#sources.map((source) => source.refresh()));
  }

  configure(config: Config): void {
    const connectionSettings = ({ nodeRed, internal, limits, caCertificates }: Config): string =>
      JSON.stringify([nodeRed, internal.url, limits.resultBytes, caCertificates]);
    const earlier = this.#config;
    this.#config = config;
    if (connectionSettings(config) !== connectionSettings(earlier)) {
      const isSameNodeRed = config.nodeRed?.url === earlier.nodeRed?.url;
      this.#nodeRed?.stop();
      this.#nodeRed = this.#connect(isSameNodeRed ? this.#nodeRed?.flows : undefined);
      void this.#nodeRed?.refresh();
    }
    this.#sources = this.#listSources();
    this.#rebuild();
  }

  /** Calls `listener` after each new catalogue, until the returned function is called. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  stop(): void {
    this.#nodeRed?.stop();
  }

  #listSources(): Source[] {
    const builtins = new BuiltinSource(this.#config, () => this.#readFlows());
    return this.#nodeRed ? [builtins, this.#nodeRed] : [builtins];
  }

  #connect(flows: readonly FlowNode[] | undefined): NodeRedConnection | undefined {
    const config = this.#config;
    return config.nodeRed && new NodeRedConnection(config, config.nodeRed, {
      fetch: createFetch(config.caCertificates),
      log: this.log,
      calls: this.calls,
      flows,
      onChange: () => this.#rebuild(),
      states: () => this.#statesOf("nodeRed"),
    });
  }

  #statesOf(source: string): NodeStates | undefined {
    if (this.isBrief) return undefined;
    const states = this.#states.get(source) ?? nodeStates(this.#current, source);
    this.#states.set(source, states);
    return states;
  }

  async #readFlows(): Promise<readonly FlowNode[]> {
    const nodeRed = this.#nodeRed;
    await nodeRed?.refresh();
    if (nodeRed?.flows && !nodeRed.problem) return nodeRed.flows;
    throw new Error("Node-RED cannot be read. The gateway's log says why.");
  }

  #rebuild(): void {
    const earlier = this.#current;
    this.#current = new Catalogue(this.#config, this.#sources, earlier);
    this.#states.clear();
    const known = new Set(earlier.problems.map((problem) => JSON.stringify(problem)));
    for (const problem of this.#current.problems) {
      if (!this.isBrief && !known.has(JSON.stringify(problem))) this.#report(problem);
    }
    if (this.#nodeRed?.flows) {
      const counts = [...this.#current.servers].map(([key, { entries }]) => [key, entries.length]);
      this.log.info("Read the flows", { entries: Object.fromEntries(counts) });
    }
    for (const listener of [...this.#listeners]) listener();
  }

  #report(problem: NodeProblem): void {
    const { severity, server, name, node, code } = problem;
    const opening = severity === "held-back" ? "is held back" : "is served, but needs a look";
    const message = `${JSON.stringify(name)} ${opening}. ${describeProblem(problem)}`;
    this.log.warn(message, { server, node: node.id, code });
  }
}
