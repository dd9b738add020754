// The tools of one other MCP server: it polls their list, keeps them to their pins, and calls them.

import type { Tool } from "@modelcontextprotocol/client";
import { ListingToken } from "../../auth/connections/listing_token.ts";
import type { Config } from "../../config/config.ts";
import { credentialsOf, type McpServer } from "../../config/mcp_servers.ts";
import { Turns } from "../../limits/turns.ts";
import { type Answer, describeProblem, type Notice, type Problem, problemOf } from "../../model.ts";
import { TokenMask } from "../../net/masking.ts";
import { silentLog } from "../../observe/log.ts";
import { ownerOf } from "../../store/jobs.ts";
import { addPin, readPins, replacePin } from "../../store/pins.ts";
import type { SourceContext } from "../kind.ts";
import type { OpenCall } from "../open_calls.ts";
import {
  type Backend,
  type Declaration,
  failure,
  MAY_HAVE_RUN,
  notRun,
  type Route,
  type Source,
  type SourceCall,
  type ToolChange,
} from "../source.ts";
import {
  backendOf,
  type ConfiguredTool,
  configuredToolsOf,
  declare,
  definitionOf,
  ownViewOf,
  VIEW_ROUTE,
} from "./declarations.ts";
import type { Link } from "./link.ts";

/** A command that only looks gives just the store. Then it neither polls nor pins. */
type Context = Partial<SourceContext>;

export class McpSource implements Source {
  readonly key: string;
  readonly backend: Backend;
  declarations: readonly Declaration[] | undefined;
  changes: readonly ToolChange[] = [];
  readAt: number | undefined;
  problem: Problem | undefined;
  readonly #configured: readonly ConfiguredTool[];
  /** A server may repeat its `headers` or its address, which would let a caller go round the gates. */
  readonly #masks: readonly TokenMask[];
  /** Their names are in lower case. */
  readonly #headers: Record<string, string>;
  readonly #turns = new Map<string, Turns>();
  /** By the job's id. */
  readonly #jobs: Map<string, OpenCall>;
  #offered: ReadonlyMap<string, Tool> = new Map();
  readonly #listingToken: ListingToken | undefined;
  /** As last read. */
  #pins: ReadonlyMap<string, string>;
  #link: Promise<Link> | undefined;
  #reading: Promise<void> | undefined;
  #renewing: Promise<string> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isStopped = false;

  constructor(
    readonly server: McpServer,
    private readonly config: Config,
    private readonly context: Context,
    earlier?: McpSource,
  ) {
    this.key = server.setting;
    this.backend = backendOf(server);
    this.#configured = configuredToolsOf(server);
    this.#masks = credentialsOf(server).map((secret) => new TokenMask(secret));
    this.#headers = Object.fromEntries(new Headers(server.headers));
    const { store, log = silentLog() } = context;
    if (server.listAs) this.#listingToken = new ListingToken(server, config, store, log);
    for (const { own, fields } of this.#configured) {
      if (fields["oneAtATime"] !== "true") continue;
      this.#turns.set(own, (earlier && earlier.#turns.get(own)) ?? new Turns(1));
    }
    this.#jobs = earlier ? earlier.#jobs : new Map();
    this.#pins = earlier ? earlier.#pins : new Map();
    if (earlier?.declarations && earlier.server.url === server.url) this.#goOnFrom(earlier);
  }

  /** Whether it can go on, with its sessions, after a reload. */
  serves(server: McpServer, config: Config): boolean {
    const settingsOf = (server: McpServer, config: Config): string => {
      const { caCertificates, limits, connections, storeKey, publicUrl } = config;
      const forListing = server.listAs && [connections, storeKey, publicUrl];
      return JSON.stringify([server, caCertificates, limits.resultBytes, forListing]);
    };
    return settingsOf(server, config) === settingsOf(this.server, this.config);
  }

  /** All that the server offers, served or not. */
  get offered(): Tool[] {
    return [...this.#offered.values()];
  }

  refresh(): Promise<void> {
    return this.#reading ??= this.#read().finally(() => {
      this.#reading = undefined;
      clearTimeout(this.#timer);
      if (this.#isStopped || !this.context.role) return;
      this.#timer = setTimeout(() => void this.refresh(), this.server.pollSeconds * 1000);
    });
  }

  async accept({ tool, offered }: ToolChange): Promise<void> {
    await this.context.store!.write((db) => replacePin(db, this.key, tool, offered));
    // A look that is under way may have read the pins before this.
    await this.#reading;
    await this.refresh();
  }

  async run(route: Route, request: SourceCall): Promise<Answer> {
    const { job, timeoutSeconds } = request;
    const onNotice = (notice: Notice): void =>
      request.onNotice(this.#masks.reduce((each, mask) => mask.notice(each), notice));
    const call = this.context.calls!.open("mcp", { ...request, onNotice });
    if (job) this.#jobs.set(job.id, call);
    void this.#sendInTurn(call, route, request).catch((error: unknown) => {
      call.end(failure("lost", `${this.context.log!.unexpected(error)} ${MAY_HAVE_RUN}`));
    });
    const answer = this.#masks.reduce((each, mask) => mask.answer(each), await call.ended);
    if (job) this.#jobs.delete(job.id);
    if (answer.as !== "failure" || answer.code !== "timeout") return answer;
    const silence = `The MCP server ${this.server.key} gave no answer within ${timeoutSeconds} s.`;
    return call.mayHaveStarted
      ? failure("timeout", `${silence} ${MAY_HAVE_RUN}`)
      : notRun("timeout", silence);
  }

  cancelJob(_routeId: string, jobId: string): void {
    const call = this.#jobs.get(jobId);
    const cause = "It was cancelled.";
    call?.end(call.mayHaveStarted ? failure("cancelled", cause) : notRun("cancelled", cause));
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    void this.#link?.then((link) => link.stop());
  }

  async settled(): Promise<void> {
    await this.#renewing?.catch(() => {});
  }

  async #sendInTurn(call: OpenCall, route: Route, request: SourceCall): Promise<void> {
    const { caller, args, connection } = request;
    const endTurn = await this.#turns.get(route.id)?.take();
    if (endTurn) void call.ended.then(endTurn);
    const link = await this.#openLink();
    const declared = this.declarations?.find((each) => each.route.id === route.id);
    if (declared?.route.checked !== route.checked || declared.problems.length > 0) {
      return call.end({ as: "outdated", message: "The tool has changed at its server." });
    }
    const identity = {
      holder: JSON.stringify([ownerOf(caller), caller.client]),
      headers: this.#headersWith(connection?.token),
    };
    if (declared.kind === "resource") {
      const uri = ownViewOf(this.#offered.get(route.id.slice(VIEW_ROUTE.length))!)!;
      return await link.readView(call, identity, uri, declared.name);
    }
    await link.callTool(call, identity, this.#offered.get(route.id)!, args);
  }

  /** A person's own token takes the place of a shared one. */
  #headersWith(token: string | undefined): Record<string, string> {
    return token ? { ...this.#headers, authorization: `Bearer ${token}` } : this.#headers;
  }

  /** It holds the SDK's client, which a gateway with no such server does not need. */
  #openLink(): Promise<Link> {
    return this.#link ??= import("./link.ts").then(({ Link }) =>
      new Link(this.server, this.config)
    );
  }

  async #read(): Promise<void> {
    const before = JSON.stringify(this.declarations);
    const masks = [...this.#masks];
    const masked = <T>(value: T): T => masks.reduce((each, mask) => mask.json(each), value);
    try {
      const token = await (this.#renewing = this.#listingToken?.get());
      if (token) masks.push(new TokenMask(token));
      const identity = { holder: "", headers: this.#headersWith(token) };
      const tools = masked(await (await this.#openLink()).list(identity));
      const offered = new Map(tools.map((tool) => [tool.name, tool]));
      this.changes = await this.#compareWithPins(offered);
      this.#offered = offered;
      this.#declare(this.#configured);
      this.readAt = Date.now();
      this.problem = undefined;
    } catch (error) {
      const { code, message, fix } = problemOf(error);
      const problem = { code, message: masked(message), fix };
      if (problem.message !== this.problem?.message) {
        this.context.log?.warn(describeProblem(problem));
      }
      this.problem = problem;
    }
    if (!this.#isStopped && JSON.stringify(this.declarations) !== before) this.context.onChange?.();
  }

  /** Until its own first look, it serves the tools that `earlier` has compared with their pins. */
  #goOnFrom(earlier: McpSource): void {
    if (earlier.server.pin !== this.server.pin) return;
    [this.#offered, this.changes, this.readAt] = [
      earlier.#offered,
      earlier.changes,
      earlier.readAt,
    ];
    this.#declare(
      this.#configured.filter(({ own }) =>
        earlier.declarations!.some(({ route }) => route.id === own)
      ),
    );
  }

  #declare(tools: readonly ConfiguredTool[]): void {
    const changed = this.changes.map(({ tool }) => tool);
    this.declarations = tools.flatMap((tool) =>
      declare(this.server, tool, this.#offered, changed.includes(tool.own))
    );
  }

  /** It pins those that are about to be served for the first time. */
  async #compareWithPins(offered: ReadonlyMap<string, Tool>): Promise<ToolChange[]> {
    const { store, role } = this.context;
    if (!store || !this.server.pin) return [];
    const present = this.#configured.flatMap(({ own }) => offered.get(own) ?? []);
    let pins = await store.read((db) => readPins(db, this.key)).catch((error: unknown) => {
      // A change must not go unnoticed while the store is away.
      if (this.#pins.size > 0 && present.every(({ name }) => this.#pins.has(name))) {
        return this.#pins;
      }
      throw error;
    });
    const unpinned = present.filter(({ name }) => !pins.has(name));
    if (role && unpinned.length > 0) {
      pins = await store.write(async (db) => {
        for (const tool of unpinned) await addPin(db, this.key, tool.name, definitionOf(tool));
        return readPins(db, this.key);
      });
    }
    this.#pins = pins;
    return present.flatMap((tool) => {
      const [pinned, offered] = [pins.get(tool.name), definitionOf(tool)];
      return pinned === undefined || pinned === offered ? [] : { tool: tool.name, pinned, offered };
    });
  }
}
