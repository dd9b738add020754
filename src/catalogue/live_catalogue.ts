import type { Config } from "../config/config.ts";
import type { Problem } from "../model.ts";
import { createFetch } from "../net/outbound.ts";
import type { FlowNode } from "../sources/node_red/flows.ts";
import { NodeRedConnection } from "../sources/node_red/connection.ts";
import { OpenCalls } from "../sources/node_red/open_calls.ts";
import type { Log } from "../observe/log.ts";
import { Catalogue } from "./catalogue.ts";

/**
 * Keeps the catalogue in step with the configuration and with Node-RED. While Node-RED is away, the
 * last one stays.
 */
export class LiveCatalogue {
  readonly calls = new OpenCalls();
  readonly #listeners = new Set<() => void>();
  #config: Config;
  #link: NodeRedConnection | undefined;
  #flows: readonly FlowNode[] | undefined;
  #current: Catalogue;

  /** It reads nothing until the first `refresh`. */
  constructor(config: Config, private readonly log: Log) {
    this.#config = config;
    this.#link = this.#createConnection();
    this.#current = new Catalogue(config, undefined, () => this.#readFlows());
  }

  get config(): Config {
    return this.#config;
  }

  get current(): Catalogue {
    return this.#current;
  }

  get link(): NodeRedConnection | undefined {
    return this.#link;
  }

  /** Looks at Node-RED now, and keeps polling from then on. It never rejects. */
  async refresh(): Promise<void> {
    await this.#link?.refresh();
  }

  configure(config: Config): void {
    const connectionSettings = ({ nodeRed, internal, limits, caCertificates }: Config): string =>
      JSON.stringify([nodeRed, internal.url, limits.resultBytes, caCertificates]);
    const earlier = this.#config;
    this.#config = config;
    if (config.nodeRed?.url !== earlier.nodeRed?.url) this.#flows = undefined;
    if (connectionSettings(config) !== connectionSettings(earlier)) {
      this.#link?.stop();
      this.#link = this.#createConnection();
      void this.refresh();
    }
    this.#rebuild();
  }

  /** Calls `listener` after each new catalogue, until the returned function is called. */
  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  stop(): void {
    this.#link?.stop();
  }

  #createConnection(): NodeRedConnection | undefined {
    const config = this.#config;
    return config.nodeRed && new NodeRedConnection(config, config.nodeRed, {
      fetch: createFetch(config.caCertificates),
      log: this.log,
      calls: this.calls,
      onFlows: (flows) => {
        this.#flows = flows;
        this.#rebuild();
      },
    });
  }

  async #readFlows(): Promise<readonly FlowNode[]> {
    await this.refresh();
    if (this.#link?.problem || !this.#flows) {
      throw new Error("Node-RED cannot be read. The gateway's log says why.");
    }
    return this.#flows;
  }

  #rebuild(): void {
    const earlier = this.#current;
    this.#current = new Catalogue(this.#config, this.#flows, () => this.#readFlows(), earlier);
    const known = new Set(earlier.problems.map((problem) => JSON.stringify(problem)));
    for (const problem of this.#current.problems) {
      if (!known.has(JSON.stringify(problem))) this.#report(problem);
    }
    if (this.#flows) {
      const counts = [...this.#current.servers].map(([key, { entries }]) => [key, entries.length]);
      this.log.info("Read the flows", { entries: Object.fromEntries(counts) });
    }
    for (const listener of [...this.#listeners]) listener();
  }

  #report({ severity, server, name, node, message }: Problem): void {
    const opening = severity === "held-back" ? "is held back" : "is served, but needs a look";
    this.log.warn(`${JSON.stringify(name)} ${opening}. ${message}`, { server, node: node.id });
  }
}
