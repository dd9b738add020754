/** The words that every part of flowgate shares. */

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Any JSON value as text. `String()` would throw on an object that has a key named `toString`. */
export function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function mapValues(
  object: JsonObject,
  change: (value: unknown, key: string) => unknown,
): JsonObject {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, change(value, key)]),
  );
}

/** Splits `a, b` as people type it. */
export function splitList(text: string): string[] {
  return text.split(",").map((item) => item.trim()).filter((item) => item !== "");
}

/** The MCP revisions that are served, oldest first. They are dates, so they compare as text. */
export const REVISIONS = [
  "2024-11-05",
  "2025-03-26",
  "2025-06-18",
  "2025-11-25",
  "2026-07-28",
] as const;
export type Revision = typeof REVISIONS[number];

/** Whom a request speaks for, once its token has been verified. */
export interface Caller {
  readonly sub: string;
  /** For display. Only people and keys in the store have one. */
  readonly name?: string;
  /** The OAuth client that holds the token, if the token says. */
  readonly client: string | undefined;
  /** For display, where flowgate itself signed the client in. */
  readonly clientName?: string;
  readonly groups: readonly string[];
  /** Why the token gave no groups, if that looks like a mistake in the set-up. */
  readonly groupsHint?: string;
  /** `every` if a key or a grant is limited to none, or the operator vouches for the caller. */
  readonly scopes: readonly string[] | "every";
  readonly claims: Readonly<JsonObject>;
  /** The names that a key is limited to, whatever its groups allow. */
  readonly tools?: readonly string[];
  /** What the person has limited this client to, as `choiceOf` spells it. */
  readonly chosen?: readonly string[];
  /** The caller may use only resources, prompts, and tools that only read. */
  readonly readOnly?: true;
  /** Milliseconds since the epoch; absent where there is no token to expire. */
  readonly expiresAt?: number;
  /** The key or grant in the store that vouches for them, so that a job can look again later. */
  readonly credential?: { readonly table: "keys" | "grants"; readonly id: string };
}

/** Whether they came through a person's built-in sign-in, and not with a key or an outside token. */
export function isSignedInPerson({ credential }: Pick<Caller, "credential">): boolean {
  return credential?.table === "grants";
}

/** The `sub` of calls from the console's Try. No person or key can have it. */
export const TRYING = "@console";

/** A caller whom the operator vouches for, with no identity provider involved. */
export function trustedCaller(sub: string, groups: readonly string[]): Caller {
  return { sub, client: undefined, groups, scopes: "every", claims: { sub } };
}

export type Scalar = string | number | boolean;

/** When a gate objects to a call, in plain words that continue "Approval is needed when". */
export interface Cause {
  readonly of: "tool" | "argument" | "time" | "count";
  /** If there is one, it is the subject of `text`. */
  readonly argument?: string;
  readonly text: string;
}

export const BUILT_IN_VIEWS = ["table", "chart"] as const;
export type BuiltInView = typeof BUILT_IN_VIEWS[number];
export const VIEW_MIME_TYPE = "text/html;profile=mcp-app";

export function viewAddress(view: BuiltInView): string {
  return `ui://flowgate/${view}`;
}

export const KINDS = ["tool", "resource", "prompt"] as const;
export type Kind = typeof KINDS[number];

/**
 * Something a client can use. Resources and prompts are gated and called like tools, so they share
 * the type.
 */
export interface Tool {
  readonly kind: Kind;
  /**
   * What `allow` and clients call it: the name of a tool or prompt, or the URI (template) of a
   * resource.
   */
  readonly name: string;
  /** Its name for people, or empty. */
  readonly title: string;
  readonly description: string;
  readonly schema: JsonObject;
  /** If it takes `choices`: `schema` with each list as an `enum`, even one too long to be listed. */
  readonly fullSchema?: JsonObject;
  readonly outputSchema: JsonObject | undefined;
  readonly mimeType: string | undefined;
  /** The `ui://` address of what shows its result to people. */
  readonly view?: string | undefined;
  /** Who a host may let call it: the model, or a view (`app`). Absent: both. */
  readonly visibility?: readonly ("model" | "app")[] | undefined;

  /** Whether a call may outlive its request. */
  readonly background: boolean;
  readonly hints: Hints;
  /** Absent for a built-in tool. */
  readonly node: NodePlace | undefined;
}

export interface Hints {
  readonly readOnly: boolean;
  readonly destructive: boolean;
  readonly idempotent: boolean;
}

/** Where to find a node in the editor. */
export interface NodePlace {
  readonly id: string;
  readonly tab: string;
  /** The name that the node's author gave it, or empty. */
  readonly label: string;
  /** The key of its Node-RED, if that is one of `nodeReds`. */
  readonly nodeRed?: string;
}

/** Something wrong, as data. Programs look at `code`, and never at the text. */
export interface Problem {
  readonly code: string;
  /** The cause, in whole sentences. */
  readonly message: string;
  /** What to do about it, in whole sentences. */
  readonly fix: string;
  /** Both in a few words, the fix first, for the line under a node. */
  readonly brief?: string | undefined;
}

export function describeProblem({ message, fix }: Pick<Problem, "message" | "fix">): string {
  return `${message} ${fix}`;
}

/** A problem that is thrown. */
export class ProblemError<Code extends string = string> extends Error implements Problem {
  constructor(readonly code: Code, message: string, readonly fix: string, readonly brief?: string) {
    super(message);
  }
}

/** Any error as a problem. `fix` is for one that does not bring its own. */
export function problemOf(error: unknown, fix = "See the gateway's log."): Problem {
  if (!(error instanceof ProblemError)) {
    return { code: "unexpected", message: messageOf(error), fix };
  }
  const { code, message, brief } = error;
  return { code, message, fix: error.fix, ...brief && { brief } };
}

/** Something wrong with a node, for its author to fix. */
export interface NodeProblem extends Problem {
  /** `held-back` is not served; `warning` is. */
  readonly severity: "held-back" | "warning";
  /** Absent where the node belongs to no server. */
  readonly server: string | undefined;
  readonly name: string;
  /** Absent for an HTTP tool whose route no node has. */
  readonly node: NodePlace | undefined;
  /** The key of its source, and its id there. */
  readonly source: string;
  readonly routeId: string;
}

/** How a flow or a built-in tool ends a call. */
export type Answer =
  /** Any JSON value; `payload` is null where there is nothing to say. */
  | { readonly as: "result"; readonly payload: unknown; readonly emptyMessage?: string | undefined }
  | {
    readonly as: "bytes";
    readonly base64: string;
    readonly mimeType?: string | undefined;
    /** Present if they are a file for the user. It may be a path, or empty. */
    readonly filename?: string;
  }
  /** `msg.mcpResult`: a whole MCP result, not yet checked. */
  | { readonly as: "whole"; readonly result: unknown }
  | { readonly as: "ask"; readonly questions: unknown }
  /** A job has started, and will answer by callback. `run` tells this start of its node. */
  | { readonly as: "started"; readonly run: string }
  /** The flow's own report of a failure. */
  | { readonly as: "error"; readonly message: string }
  /** The flow says no, and why. */
  | { readonly as: "refuse"; readonly message: string }
  /** The gateway's report that no answer came. `quote` is others' text, and is never logged. */
  | {
    readonly as: "failure";
    readonly code: FailureCode;
    readonly message: string;
    readonly quote?: string;
    /** There is proof that its flow did not start. */
    readonly didNotRun?: true;
  }
  /** Nothing ran, because the tool has changed. The gateway reads it again and decides anew. */
  | { readonly as: "outdated"; readonly message: string };

export type FailureCode =
  | "timeout"
  | "unreachable"
  | "refused"
  | "lost"
  | "too-large"
  | "cancelled";

/** What a flow says while a call is still open. */
export type Notice =
  | {
    readonly as: "progress";
    readonly progress: unknown;
    readonly total?: unknown;
    readonly message?: unknown;
    /** Whether the flow gave words, which are then the message too. */
    readonly isText?: boolean;
  }
  | { readonly as: "log"; readonly data: unknown; readonly level?: unknown };

export const EVENT_TOPICS = [
  "approval.requested",
  "approval.decided",
  "job.cancelled",
  "client.connected",
] as const;

/** The message that `mcp-event` sends. */
export interface FlowEvent {
  readonly topic: typeof EVENT_TOPICS[number];
  readonly payload: JsonObject & { server: string };
  readonly approvalId?: string;
}
