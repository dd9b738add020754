// The record of each call and each refusal.

import type { FailureCode, Kind } from "../model.ts";
import type { Log } from "./log.ts";

/** Why a call was refused. Nothing ran. */
export type RefusalOutcome =
  | "unknown"
  | "denied"
  | "invalid"
  | "rule"
  | "unapproved"
  | "limit"
  | "unavailable";
/**
 * How a call that passed its gates ended. `asked` means that a question went back to the client.
 */
export type RunOutcome = "ok" | "error" | "asked" | FailureCode;

export interface CallRecord {
  server: string;
  kind: Kind;
  /**
   * As the caller typed it where the outcome is `unknown`, and otherwise a name from the catalogue.
   */
  tool: string;
  sub: string;
  client: string | undefined;
  decision: "allowed" | "refused";
  outcome: RefusalOutcome | RunOutcome;
  reason: string;
  durationMs: number;
  /** Present where the caller confirmed the call. */
  confirmed?: true | undefined;
  /** For a refusal, a likely mistake in the set-up, with its fix. */
  hint?: string | undefined;
  /** Only where the operator has opted in. */
  arguments?: unknown;
}

/** A request that was turned away before any tool was named. */
export interface RequestRefusal {
  server: string;
  stage: "sign-in" | "limit";
  /** From a closed set. */
  code: string;
  reason: string;
  address: string;
  sub?: string;
  /** True where the same source is refused so often that a line for each would flood the log. */
  flood: boolean;
}

export interface AuditListener {
  onCall(record: CallRecord): void;
  onRefusal(refusal: RequestRefusal): void;
}

/** Writes one line for each call and each refusal, and tells whoever else keeps count. */
export class Audit implements AuditListener {
  constructor(
    private readonly log: Log,
    private readonly listeners: readonly AuditListener[] = [],
  ) {}

  onCall(record: CallRecord): void {
    this.log.audit("call", { ...record });
    for (const listener of this.listeners) listener.onCall(record);
  }

  onRefusal(refusal: RequestRefusal): void {
    const { flood, server, stage, code, ...details } = refusal;
    const fields = { server, decision: "refused", outcome: code, ...details };
    if (!flood) this.log.audit(stage, fields);
    else {
      this.log.once(
        `flood ${server} ${stage}`,
        "warn",
        "Too many refusals to log each one; /metrics counts them",
        fields,
      );
    }
    for (const listener of this.listeners) listener.onRefusal(refusal);
  }
}
