// What the MCP methods know of a caller and their connection, and how they start a call.

import { askableFrom } from "../calls/questions.ts";
import type { ServerConfig } from "../config/config.ts";
import { type Caller, type Kind, KINDS, type Notice, type Revision } from "../model.ts";
import type { Log } from "../observe/log.ts";
import type { Call, CallOutcome } from "../calls/call.ts";
import type { Toolbox } from "../calls/toolbox.ts";
import { declaresTasks } from "./tasks.ts";

/** One caller at one server: for a single HTTP request, or for the life of a stdio connection. */
export interface McpContext {
  server: ServerConfig;
  caller: Caller;
  toolbox: Toolbox;
  log: Log;
  /** Makes room for what is to be sent, until the client has taken it. False if there is none. */
  reserve?: (bytes: number) => boolean;
}

/** Takes over a call that is already under way, with the notices that it has sent so far. */
export type BegunCall = (onNotice: (notice: Notice) => void) => Promise<CallOutcome>;

/** What the way that a session is connected allows. */
export interface Channel {
  /** Unset where a handshake on this very connection decides it. */
  revision: Revision | undefined;
  /** Whether a question can reach the client. */
  asks: boolean;
  /** Whether progress and log lines can. */
  streams: boolean;
  /** Whether word of a changed list can. */
  listens: boolean;
  /** Whether `initialize` or `server/discover` may come, which need the instructions. */
  introduces: boolean;
  /** Present where the tasks extension can be served. It aborts when the client has gone. */
  tasksSignal?: AbortSignal | undefined;
  /** Called when only scope is lacking and the server has `stepUp`. */
  onStepUp?: (scopes: readonly string[]) => void;
  /** The one request's call, if it must not be started again. */
  begun?: BegunCall | undefined;
}

/** A call as the client has sent it. */
export interface CallRequest
  extends Pick<Call, "kind" | "name" | "arguments" | "signal" | "onNotice"> {
  /** What the client has declared with this request, and else at its handshake. */
  capabilities: unknown;
  handshakeCapabilities?: unknown;
  state?: string | undefined;
  responses?: Call["responses"] | undefined;
}

/** Every call over MCP starts here, whether the SDK or the shortcut then writes its answer. */
export function startCall(
  { server, caller, toolbox, reserve }: McpContext,
  { asks, tasksSignal }: Pick<Channel, "asks" | "tasksSignal">,
  request: CallRequest,
): Promise<CallOutcome> {
  const { kind, name, capabilities, state, responses = {}, signal, onNotice } = request;
  return toolbox.call({
    server: server.key,
    caller,
    kind,
    name,
    arguments: request.arguments,
    askable: asks ? askableFrom(capabilities ?? request.handshakeCapabilities) : undefined,
    takesTasks: tasksSignal !== undefined && declaresTasks(capabilities),
    state,
    responses,
    signal,
    onNotice,
    reserve,
  });
}

/**
 * Calls `onChange` when a list changes for this caller, and not when only what is hidden from them
 * does.
 */
export function watchLists(
  { server, caller, toolbox }: McpContext,
  onChange: (kind: Kind) => void,
): () => void {
  const snapshot = (kind: Kind): unknown[] =>
    (toolbox.list(server.key, caller, kind) ?? []).flatMap((entry) => {
      const { name, title, description, schema, outputSchema, mimeType, hints, node } = entry;
      // An unchanged schema is the same object from one catalogue to the next.
      return [
        name,
        title,
        description,
        schema,
        entry.background ? undefined : outputSchema,
        mimeType,
        entry.view,
        entry.visibility?.join(),
        ...Object.values(hints),
        kind === "resource" && node?.label,
      ];
    });
  const seen = new Map(KINDS.map((kind) => [kind, snapshot(kind)]));
  return toolbox.catalogue.subscribe(() => {
    for (const [kind, before] of seen) {
      const now = snapshot(kind);
      seen.set(kind, now);
      if (now.length !== before.length || now.some((value, index) => value !== before[index])) {
        onChange(kind);
      }
    }
  });
}
