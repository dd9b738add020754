/** Where tools come from. The catalogue reads what a source declares, and calls go back to it. */
import type { GateValues } from "../access/gates.ts";
import type {
  Answer,
  Caller,
  FailureCode,
  FlowEvent,
  JsonObject,
  Kind,
  NodePlace,
  Notice,
  Problem,
  Tool,
} from "../model.ts";
import type { Config } from "../config/config.ts";
import type { ChoiceList } from "../schema/choices.ts";
import type { Job } from "../store/jobs.ts";

/** A system behind the gateway, such as one Node-RED, as the configuration describes it. */
export interface Backend {
  /** Its block in the configuration, such as `nodeReds.cabin`. */
  readonly key: string;
  /** What messages call any backend of its kind, and what they call this one. */
  readonly noun: string;
  readonly name: string;
  /** The keys of the servers that it may serve on. */
  readonly servers: readonly string[];
  /** Its own pages, for the console to link to. */
  readonly pageUrl?: string | undefined;
  /** What it shares with the gateway. */
  readonly secret?: string | undefined;
  /** Whether it gets the events about other backends' tools, besides those about its own. */
  readonly hearsAllEvents?: boolean;
  /** Whether it may serve views whose code is another's. They may call only its own tools. */
  readonly hasForeignViews?: boolean;
  /** Whether a call of this name would go to it, even before it has been read. */
  owns(config: Config, server: string, kind: Kind, name: string): boolean;
  /** One of its declarations under the name that clients see. */
  asServed(declaration: Declaration): Declaration;
  /** Why that name is not its own to serve, if it is not. */
  findOwnershipViolation(config: Config, served: Declaration): Problem | undefined;
}

/** What a source declares at one moment. */
export interface SourceSnapshot {
  /** Stored with its jobs. The source that reads a backend has that backend's key. */
  readonly key: string;
  /** Where its tools run. Absent if the gateway runs them. */
  readonly backend?: Backend | undefined;
  /** Undefined until it has been read once. */
  readonly declarations: readonly Declaration[] | undefined;
  /** Its `mcp-event` nodes. */
  readonly listeners?: readonly EventNode[] | undefined;
}

export interface Source extends SourceSnapshot {
  /** When it last read its backend, in milliseconds since the epoch. */
  readonly readAt?: number | undefined;
  /** Why its backend could not be read the last time, if it could not. */
  readonly problem?: Problem | undefined;
  /** Present if its jobs answer by callback, so that `run` gives `started`. */
  readonly jobTracker?: JobTracker;
  /** Runs a call that has passed every gate, at most once. It never rejects. */
  run(route: Route, call: SourceCall): Promise<Answer>;
  /** Reads the declarations now, and keeps them current from then on. It never rejects. */
  refresh(): Promise<void>;
  /** Stops reading, at shutdown or when a reload drops it. Calls in flight go on. */
  stop?(): void;
  /** Resolves once it has nothing left to write to the store. */
  settled?(): Promise<void>;
  /** For a job that may still be on its way, or wait for its turn. */
  cancelJob?(routeId: string, jobId: string): void;
  /** The tools that it holds back because they are no longer what they were. */
  readonly changes?: readonly ToolChange[];
  /** Serves one of `changes` from now on, on every replica. Throws `StoreError`. */
  accept?(change: ToolChange): Promise<void>;
  /** True once all who listen there have them. It never rejects. */
  sendEvents?(events: readonly NumberedEvent[]): Promise<boolean>;
}

/** Each side is JSON. */
export interface ToolChange {
  readonly tool: string;
  readonly pinned: string;
  readonly offered: string;
}

export type EventTarget = Source & Required<Pick<Source, "sendEvents">>;

/** Whether `listener` gets the events about a tool of `origin`. */
export function hearsOf({ backend }: SourceSnapshot, origin: SourceSnapshot | undefined): boolean {
  return backend !== undefined && (backend.hearsAllEvents || backend.key === origin?.backend?.key);
}

/** Finds the jobs that its backend has lost. Both methods are called twice a second. */
export interface JobTracker {
  /** Uses only what the source has read already, because the other sources wait for it. */
  noticeChanges(runs: readonly DetachedRun[], jobs: DetachedJobs): Promise<void>;
  /** Asks the backend. It is called only with some runs, and never twice at once. */
  follow(runs: readonly DetachedRun[], jobs: DetachedJobs): Promise<void>;
}

/**
 * Stands for the working jobs that one run of a node has taken. `nodeRun` is null where nobody
 * heard whether they had started.
 */
export type DetachedRun = Pick<Job, "source" | "routeId" | "nodeRun">;

/** What a tracker may do with the jobs in the store. */
export interface DetachedJobs {
  now(): number;
  list(run: DetachedRun, limit?: number): Promise<Job[]>;
  /** Fails them as lost. `cause` is a whole sentence. */
  end(jobs: readonly Job[], cause: string): Promise<void>;
  /** Records that this run of its node has the job. */
  adopt(id: string, nodeRun: Job["nodeRun"]): Promise<void>;
}

export const ABANDONED = "The gateway stopped, or lost its link, before it could follow the job.";

/** With the id by which its receiver knows one that it has had. */
export type NumberedEvent = FlowEvent & { readonly id: string };

/** A tool, resource or prompt as its author wrote it, not yet checked. */
export interface Declaration {
  readonly kind: Kind;
  readonly name: string;
  /** Each readable field as trimmed text, under the names of `mcp-in`'s fields. */
  readonly fields: Readonly<Record<string, string>>;
  /** What its author's form calls a field. Default: the field's name. */
  readonly labelOf?: (field: string) => string;
  /** Gates that the configuration has read already. They stand in for those fields. */
  readonly gates?: Partial<GateValues>;
  /** Why it cannot be served. */
  readonly problems: readonly Problem[];
  /** What may be wrong with it, though it can be served. */
  readonly warnings?: readonly Problem[];
  /** Whether it is known to answer with files. */
  readonly sendsFiles?: boolean;
  readonly visibility?: Tool["visibility"];
  /** The name of the tab that it runs on. */
  readonly tabName?: string;
  /** The key of the configuration that declares it. Absent if a node does. */
  readonly setting?: string;
  /** Why arguments that fit the schema still cannot be sent, if they cannot. */
  readonly whyUnsendable?: (args: JsonObject) => string | undefined;
  /** What its calls go to, such as its node's wires. A call that waits runs only if this stays. */
  readonly destination?: string;
  /** That and its fields, as they are in the fingerprints that 0.2 has stored. */
  readonly definition?: string;
  /** Those that its schema may name. Absent if they are not known, as for a flow file alone. */
  readonly lists?: PublishedLists | undefined;
  readonly route: Route;
  /** Absent for a built-in tool. */
  readonly node: NodePlace | undefined;
}

/** The lists of choices of one backend, by name. */
export type PublishedLists = ReadonlyMap<string, PublishedList>;

export interface PublishedList {
  /** Absent until its values have been fetched. */
  readonly list?: ChoiceList;
  /** Why the latest message for it was not taken. */
  readonly problem?: string;
}

export interface EventNode {
  /** As a route's. */
  readonly id: string;
  readonly node: NodePlace;
  /** As typed, or empty where the gateway cannot see it. */
  readonly events: string;
  readonly server: string;
}

/** Where a call goes, and what it was checked against. */
export interface Route {
  /** Unique in its source. For a node it is the id at run time: `OUTER-INNER` inside a subflow. */
  readonly id: string;
  /** The fields that decide about a call. If the source's own differ, it answers `outdated`. */
  readonly checked: string;
}

export interface SourceCall {
  readonly server: string;
  readonly tool: string;
  readonly caller: Caller;
  readonly args: JsonObject;
  /** What the client can be asked, and what it has answered. */
  readonly capabilities: object;
  readonly answers: JsonObject;
  readonly exposeClaims: boolean;
  readonly timeoutSeconds: number;
  /** Aborts when the client has gone. */
  readonly signal: AbortSignal;
  readonly onNotice: (notice: Notice) => void;
  /** The caller's own token, for a tool that names a connection. */
  readonly connection?: { readonly name: string; readonly token: string };
  readonly job?: { id: string; secret: string; approvedBy: string | undefined };
}

export const MAY_HAVE_RUN =
  "The outcome is unknown: the flow may have run, so check before you try again.";
export const DID_NOT_RUN = "The flow did not run.";

export function failure(code: FailureCode, message: string): Answer {
  return { as: "failure", code, message };
}

/** Only for a call that is proved not to have started, because its count is given back. */
export function notRun(code: FailureCode, cause: string): Answer {
  return { as: "failure", code, message: `${cause} ${DID_NOT_RUN}`, didNotRun: true };
}

export function tooLarge(bytes: number | string, maxBytes: number): Answer {
  const message = `The result is ${bytes} bytes, and the limit is ${maxBytes}. The tool did run. ` +
    "Ask for less, or raise limits.resultBytes.";
  return failure("too-large", message);
}

export const NO_ROOM = {
  as: "failure",
  code: "too-large",
  message: "The tool did run, but too many large results are on their way at once " +
    "(limits.bytesInFlight). Ask for less, or for one at a time.",
} as const;

/** What a flow is told of its caller. */
export function callerFor({ sub, name, groups, client }: Caller): JsonObject {
  return { sub, name, groups, client };
}
