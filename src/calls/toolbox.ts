/** Lists and calls tools for a caller. HTTP, stdio and the command line all come through here. */
import type { CallToolResult } from "@modelcontextprotocol/server";
import { LRUCache } from "lru-cache";
import type { Demand } from "../access/gate.ts";
import { isCountRule } from "../access/rules/rule.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import { type Caller, describeProblem, type Kind } from "../model.ts";
import { sizeOf } from "../net/json.ts";
import { HOUR_MS } from "../net/time.ts";
import { type AuditListener, type CallRecord, heldBy, whoIs } from "../observe/audit.ts";
import { StoreError } from "../store/store_error.ts";
import { type Admission, admit, admitArguments, type Admitted, shortName } from "./admission.ts";
import { attemptUntilCurrent } from "./attempts.ts";
import { type Call, type CallOutcome, type OfJob, type Refused, refused } from "./call.ts";
import { CallSlots } from "./call_slots.ts";
import { type Counter, hasLimits, mayStart } from "./counter.ts";
import { CANNOT_ASK, converse, type Ready } from "./dialogue.ts";
import { canMakeJob, confirmsByLink } from "./jobs/job_tool.ts";
import type { Jobs } from "./jobs/jobs.ts";
import { type Judgement, provesNotRun } from "./judgement.ts";
import { FILE_RESOURCE, type KeptFile, whyNotTheirs } from "./kept/files.ts";
import type { ResultKeeper } from "./kept/keeper.ts";
import { listFor } from "./listing.ts";
import { flowError, malformed, settle, verdictOf } from "./outcome.ts";
import { findOwnCall, type OwnCall } from "./own_calls.ts";
import { isOwnEntry } from "./own_entry.ts";
import { toInputRequests } from "./questions.ts";
import { DIALOGUE_SECONDS } from "./request_state.ts";
import { sharedSecretsOf } from "./shared_secret.ts";
import { type Backend, NO_ROOM } from "../sources/source.ts";
import type { Connections } from "../auth/connections/connections.ts";
import { sendAsCaller, tokenOrRefusal } from "./connected_calls.ts";

const NO_STORE = "The gateway's store cannot be used right now. Try the same call again shortly.";
/** A replica's clock may be behind the one that sweeps. */
const KEEP_SPENT_MS = DIALOGUE_SECONDS * 2_000;
const MAX_SPENT = 20_000;
/** A dialogue that is kept going for longer counts again, or calls could be saved up in it. */
const COUNTED_FOR_MS = HOUR_MS;

export class Toolbox {
  readonly #slots = new CallSlots();
  /** A call that is decided anew has spent its state already. */
  readonly #hasSpent = new WeakSet<Call>();
  /** The states that have been used, where there is no store to keep them. */
  readonly #spentHere = new LRUCache<string, true>({
    maxSize: MAX_SPENT,
    sizeCalculation: () => 1,
  });

  /** Only a serving gateway with a store has `jobs`. Without `keeper`, results go out whole. */
  constructor(
    readonly catalogue: LiveCatalogue,
    private readonly audit: AuditListener,
    readonly counter: Counter,
    readonly jobs?: Jobs,
    readonly keeper?: ResultKeeper,
    private readonly connections?: Connections,
  ) {}

  get callsInFlight(): number {
    return this.#slots.total;
  }

  /** What the caller may see. Undefined before the first catalogue, which is not an empty one. */
  list(server: string, caller: Caller, kind: Kind): readonly Entry[] | undefined {
    const { current: { servers }, log } = this.catalogue;
    const offered = servers.get(server);
    if (offered && !offered.loaded) return undefined;
    const extras = { withJobs: this.jobs !== undefined, withPages: this.keeper !== undefined };
    return offered ? listFor(offered, caller, log, extras)[kind] : [];
  }

  async call(call: Call): Promise<CallOutcome> {
    const started = performance.now();
    const { admission, outcome } = await attemptUntilCurrent(this.catalogue, async () => {
      const own = findOwnCall(call, this.catalogue.current.servers.get(call.server), this);
      const admission = this.#admit(call, own);
      const outcome = admission.refusal
        ? admission.refusal
        : await this.#proceed(call, admission, own);
      const triesAgain = outcome.is === "refused" && outcome.outdated && !call.signal.aborted;
      return { admission, outcome, outdatedAt: triesAgain ? admission.entry!.source : undefined };
    });
    if (outcome.is !== "job" && outcome.is !== "task") {
      this.#record(call, admission, outcome, started);
    }
    return outcome;
  }

  /** False if this value has been used before. */
  async spend(nonce: string, keepUntil: number): Promise<boolean> {
    if (this.jobs) return await this.jobs.spendState(nonce, keepUntil);
    if (this.#spentHere.has(nonce)) return false;
    this.#spentHere.set(nonce, true);
    return true;
  }

  /** Decides about a file that is asked for by its address, and writes the audit line. */
  admitDownload(file: KeptFile, caller: Caller): Refused | undefined {
    const { server, tool } = file;
    const refusal = whyNotTheirs(this.keeper!.context, file, { server, caller });
    const allowed = {
      decision: "allowed",
      outcome: "ok",
      reason: `it is the caller's own file, from ${tool}`,
    } as const;
    const subject = { server, kind: "resource", tool: FILE_RESOURCE, durationMs: 0 } as const;
    this.audit.onCall({
      ...subject,
      ...whoIs(caller),
      ...refusal ? verdictOf(refusal, "") : allowed,
    });
    return refusal;
  }

  #admit(call: Call, own: OwnCall | undefined): Admission {
    const { current, config: { limits } } = this.catalogue;
    return own
      ? admitArguments(own.entry, call, limits.jsonValues, own.reason)
      : admit(current, call, limits.jsonValues);
  }

  async #proceed(call: Call, admitted: Admitted, own: OwnCall | undefined): Promise<CallOutcome> {
    const { jobs, catalogue } = this;
    const { entry, args, demands } = admitted;
    try {
      if (own) return await this.#inSlot(call, undefined, () => own.answer(args));
      // Nobody is asked to approve what could not run.
      if (entry.connection) {
        const token = await tokenOrRefusal(catalogue.config, this.connections, entry, call.caller);
        if (typeof token !== "string") {
          return { ...token, message: `${token.message} Nothing ran.` };
        }
      }
      if (!jobs && demands.some(({ is }) => is === "approval")) return cannotWait(entry, demands);
      // Nobody is asked to confirm what would then be refused.
      if (entry.confirm && hasLimits(entry) && call.state === undefined) {
        const judged = await this.counter.look({ entry, args, caller: call.caller });
        if (judged.refusal) return await this.#holdUp(call, admitted, judged, false);
      }
      const { server } = catalogue.current.servers.get(call.server)!;
      const ready = await converse(call, admitted, {
        secrets: () => jobs?.stateSecrets() ?? sharedSecretsOf(catalogue, undefined),
        spend: this.#spend,
        hasLink: jobs !== undefined && entry.kind === "tool" && confirmsByLink(server, call.caller),
      });
      if (ready.is !== "ready") return ready;
      const { confirmed } = ready;
      const isUnmet = demands.some(({ is }) => is !== "confirmation" || !confirmed);
      if (isUnmet || (jobs && entry.background)) {
        return await this.#inSlot(
          call,
          undefined,
          () => jobs!.submit(call, admitted, { confirmed }),
        );
      }
      const outcome = await this.#run(call, admitted, ready);
      if (outcome.is === "done" && entry.kind === "tool" && this.keeper) {
        const origin = { server: call.server, caller: call.caller, tool: entry.name };
        outcome.result = await this.keeper.shorten(outcome.result as CallToolResult, origin);
      }
      return confirmed && outcome.is !== "refused"
        ? { ...outcome, confirmed } as CallOutcome
        : outcome;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      catalogue.log.once(error.code, "error", describeProblem(error), { code: error.code });
      return refused("unavailable", NO_STORE);
    }
  }

  readonly #spend = async (call: Call, nonce: string): Promise<boolean> => {
    if (this.#hasSpent.has(call)) return true;
    this.#hasSpent.add(call);
    return await this.spend(nonce, Date.now() + KEEP_SPENT_MS);
  };

  /** Takes the call from its caller's limits, and hands it to its source. */
  #run(call: Call, admitted: Admitted, ready: Ready): Promise<CallOutcome> {
    const { server, caller, askable, signal, onNotice } = call;
    const { catalogue, counter, jobs } = this;
    const { entry, args } = admitted;
    const isShared = catalogue.backendSources.length > 1;
    const backend = isShared ? catalogue.source(entry.source)?.backend : undefined;
    return this.#inSlot(call, backend, async () => {
      const taken = hasLimits(entry)
        ? await counter.take({ entry: this.#stillToCount(entry, ready), args, caller })
        : undefined;
      if (taken && !mayStart(taken)) return this.#holdUp(call, admitted, taken, ready.confirmed);
      if (jobs) await jobs.noteDirectCall(call, entry);
      const capabilities = askable ?? {};
      const { answers, ask } = ready;
      const request = { server, caller, args, capabilities, answers, signal, onNotice };
      const answer = await sendAsCaller(catalogue, this.connections, entry, request);
      if (taken?.charge && provesNotRun(answer)) await counter.giveBack(taken.charge);
      try {
        if (call.reserve && !call.reserve(sizeOf(answer))) return settle(NO_ROOM, entry, call.name);
        if (answer.as !== "ask") return await settle(answer, entry, call.name);
        if (askable) return await ask(toInputRequests(answer.questions), taken?.charge?.at);
        return flowError(
          `${entry.name} has a question, and ${CANNOT_ASK}`,
          "the client cannot be asked",
        );
      } catch (error) {
        return malformed(error);
      }
    });
  }

  /** A dialogue runs its flow once for each round, and counts once. */
  #stillToCount(entry: Entry, { countedAt = -Infinity }: Ready): Entry {
    if (this.counter.now() - countedAt > COUNTED_FOR_MS) return entry;
    return { ...entry, rules: entry.rules.filter((rule) => !isCountRule(rule)) };
  }

  /** For a call that a rule on time or amount objects to. It may be a retry of one that ran. */
  #holdUp(
    call: Call,
    admitted: Admitted,
    { refusal, demands }: Judgement,
    confirmed: boolean,
  ): Promise<CallOutcome> | CallOutcome {
    const { jobs, catalogue } = this;
    const server = catalogue.current.servers.get(call.server)?.server;
    // A job is known by its tool's name, which a prompt may share.
    const isTool = admitted.entry.kind === "tool";
    if (jobs && server && isTool && canMakeJob(server, admitted.entry, call.caller)) {
      return jobs.submit(call, admitted, { confirmed, refusal });
    }
    return refusal ?? cannotWait(admitted.entry, demands);
  }

  /** Keeps to the limits on calls in flight. */
  async #inSlot(
    { server, caller }: Call,
    backend: Backend | undefined,
    work: () => Promise<CallOutcome>,
  ): Promise<CallOutcome> {
    const slot = { caller: `${server} ${caller.sub}`, backend };
    const limit = this.#slots.take(slot, this.catalogue.config.limits);
    if (limit) {
      const message = `Too many calls are in flight (${limit}). Nothing ran; try again shortly.`;
      return refused("limit", message);
    }
    try {
      return await work();
    } finally {
      this.#slots.release(slot);
    }
  }

  #record(
    call: Call,
    admission: Admission,
    outcome: Exclude<CallOutcome, OfJob>,
    started: number,
  ): void {
    const record: CallRecord = {
      server: call.server,
      kind: call.kind,
      tool: admission.entry?.name ?? shortName(call.name),
      ...whoIs(call.caller),
      ...verdictOf(outcome, admission.refusal ? "" : admission.reason),
      durationMs: Math.round((performance.now() - started) * 10) / 10,
    };
    // The job's own line says how it ended. Fetching that is no failure.
    if (outcome.is === "done" && isOwnEntry(admission.entry!)) record.outcome = "ok";
    if (outcome.is !== "refused" && outcome.confirmed) record.confirmed = true;
    if (outcome.is === "refused" && outcome.rule) record.rule = outcome.rule;
    if (outcome.is === "refused" && (record.outcome === "denied" || record.outcome === "rule")) {
      Object.assign(record, heldBy(call.caller), { fix: call.caller.groupsHint });
    }
    if (this.catalogue.config.log.arguments) {
      record.arguments = call.kind === "resource" ? call.name : call.arguments;
    }
    this.audit.onCall(record);
  }
}

function cannotWait({ name }: Entry, demands: readonly Demand[]): CallOutcome {
  const { groups } = demands.find((demand) => demand.is === "approval")!;
  const message = `${name} needs approval by someone in [${groups.join(", ")}], ` +
    "and only flowgate serve can wait for that. Nothing ran. Call it through the gateway.";
  return refused("unapproved", message);
}
