// Jobs, for the rest of the gateway: calls that are recorded in the store, and may outlive it.

import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Entry } from "../../catalogue/entry.ts";
import { describeProblem, type FlowEvent, type JsonObject } from "../../model.ts";
import { randomSecret } from "../../net/secret.ts";
import type { StoredCallback } from "../../sources/callbacks.ts";
import { GroupCommit } from "../../store/group_commit.ts";
import * as jobs from "../../store/jobs.ts";
import type { Closure, Decider, Job, JobFilter } from "../../store/jobs.ts";
import { ifStoreIsAway, StoreError } from "../../store/store_error.ts";
import type { Db } from "../../store/tables.ts";
import type { Admitted } from "../admission.ts";
import { type Call, type CallOutcome, type Refused, refused, type Task } from "../call.ts";
import { errorResult } from "../results.ts";
import { type Secrets, sharedSecretsOf } from "../shared_secret.ts";
import { auditJob } from "./announce.ts";
import { type Authority, type Choice, type Decided, decideJob } from "./approvals.ts";
import { findRecipient, type Recipient } from "./callbacks.ts";
import type { JobContext, JobDependencies } from "./context.ts";
import { cancelled, endJob } from "./ending.ts";
import { belongsTo } from "./identity.ts";
import { canMakeJob } from "./job_tool.ts";
import { type Prelude, takeIn, withCaller } from "./intake.ts";
import { Joining } from "./joining.ts";
import { Outbox, reachesFlow } from "./outbox.ts";
import { Presence } from "./presence.ts";
import { JobReaper } from "./reaper.ts";
import { admitAgain } from "./readmission.ts";
import { asJoined, openJobReply } from "./replies.ts";
import { Runner } from "./runner.ts";
import { unseal } from "./sealing.ts";
import { StandingApprovals } from "./standing_approvals.ts";
import { taskOf } from "./tasks.ts";
import { mayCancel, whyWithheld } from "./visibility.ts";
import { deliverResult, markDelivered, waitFor } from "./waiting.ts";
import { Watchers } from "./watchers.ts";

const JOB_ID = /^[\da-f]{32}$/;
const NO_SUCH_JOB = "You have no job with that id on this server. A result is kept for a day.";
/** A flow that approves by itself gets this long, before the caller is sent to find a person. */
const FLOW_DECIDES_MS = 2_000;

type Asker = Pick<Call, "server" | "caller">;

/** Its methods throw `StoreError`. */
export class Jobs {
  readonly standing: StandingApprovals;
  readonly #context: JobContext;
  readonly #runner: Runner;
  readonly #reaper: JobReaper;

  constructor(dependencies: JobDependencies) {
    const { store, catalogue: { log } } = dependencies;
    const commit = new GroupCommit(store);
    const report = (error: unknown): void => {
      if (this.#runner.isStopped) return;
      if (!(error instanceof StoreError)) return void log.unexpected(error);
      log.once(error.code, "error", describeProblem(error), { code: error.code });
    };
    const [presence, watchers] = [new Presence(store, commit), new Watchers(store)];
    const joining = new Joining(dependencies.now);
    const outbox = new Outbox({ ...dependencies, commit, report });
    this.#context = { ...dependencies, commit, joining, outbox, presence, watchers, report };
    this.standing = new StandingApprovals(this.#context);
    this.#runner = new Runner(this.#context);
    this.#reaper = new JobReaper(this.#context, this.#runner, this.standing);
  }

  /** On all replicas together, a moment ago. */
  get open(): JobReaper["open"] {
    return this.#reaper.open;
  }

  /** Makes or joins the call's job, and answers as the client can take it. */
  async submit(call: Call, admitted: Admitted, prelude: Prelude): Promise<CallOutcome> {
    const context = this.#context;
    const { presence, catalogue } = context;
    const started = performance.now();
    const id = randomSecret().slice(0, 32);
    using _ = presence.holdRequest(id);
    const intake = await takeIn(context, this.#runner, call, { ...admitted, ...prelude, id });
    if (intake.is === "refused") return intake;

    let { job } = intake;
    auditJob(context, job, {
      decision: "allowed",
      outcome: "job",
      reason: intake.is === "joined" ? "it joined the job of the same call" : `it is ${job.status}`,
      durationMs: Math.round((performance.now() - started) * 10) / 10,
      ...catalogue.config.log.arguments && { arguments: call.arguments },
    });
    if (this.#mayFlowDecide(job)) {
      const left = Math.min(job.createdAt - context.now(), 0) + FLOW_DECIDES_MS;
      const awaited = await waitFor(context, job, call, left);
      if ("is" in awaited) return this.#withhold(job, awaited);
      job = awaited;
    }
    if (job.status === "working") {
      if (call.takesTasks) return { is: "task", task: taskOf(job) };
      const awaited = await waitFor(context, job, call);
      if ("is" in awaited) return this.#withhold(job, awaited);
      job = awaited;
    }
    const delivered = job.endedAt !== null && await deliverResult(context, job, call);
    if (job.id === id && job.openAt !== null && (!delivered || call.signal.aborted)) {
      await presence.closeRequest(id).catch(ifStoreIsAway);
    }
    const { background, outputSchema } = admitted.entry;
    const published = background ? undefined : outputSchema;
    if (delivered) {
      const result = intake.is === "joined" ? asJoined(delivered, job) : delivered;
      return { is: "job", result, outputSchema: published };
    }
    // A client refuses a success that does not fit the tool's outputSchema.
    const isError = job.status === "waiting" || published !== undefined;
    const result = { ...openJobReply(catalogue, job, context.now()), ...isError && { isError } };
    return { is: "job", result, outputSchema: undefined };
  }

  /** For a call that is about to run, and is no job. A repeat of an earlier one is then new. */
  async noteDirectCall(call: Call, entry: Entry): Promise<void> {
    const { store, commit, joining, catalogue, now } = this.#context;
    joining.noteDirectCall(call, entry);
    const { server } = catalogue.current.servers.get(call.server)!;
    if (entry.kind !== "tool" || !canMakeJob(server, entry, call.caller)) return;
    const latest = {
      owner: jobs.ownerOf(call.caller),
      source: entry.source,
      routeId: entry.route.id,
      callKey: jobs.NO_CALL,
      createdAt: now(),
    };
    const supersede = (db: Db): Promise<void> => jobs.stopJoining(db, latest, { alsoEnded: false });
    try {
      if (await store.read((db) => jobs.hasJoinableJob(db, latest))) await commit.write(supersede);
    } catch (error) {
      // The call itself needs no store, so it goes on.
      ifStoreIsAway(error);
      this.#runner.writeInBackground(supersede);
    }
  }

  /** Sends an event that is about no job. */
  emit(event: FlowEvent): void {
    const { outbox } = this.#context;
    this.#runner.writeInBackground((db) => outbox.queue(db, event));
  }

  /** Events that were given up on, because too many waited for one Node-RED. */
  get eventsDropped(): number {
    return this.#context.outbox.dropped;
  }

  /** Answers `get_job`. */
  async get(call: Call, id: string): Promise<CallOutcome> {
    const context = this.#context;
    const found = await this.#findOwn(call, id.trim());
    if (!found) return refused("denied", NO_SUCH_JOB, "the caller has no such job");
    // A stored grant is looked up anew, and another of the same client must not take its place.
    if (found.status === "waiting" && !call.caller.credential) {
      await context.commit.write(async (db) => {
        const latest = await jobs.findJob(db, "id", found.id);
        if (latest) await withCaller(db, latest, call, context.now());
      });
    }
    const job = await whyWithheld(context, found, call) ?? await waitFor(context, found, call);
    if ("is" in job) return job;
    const result = (job.endedAt !== null && await deliverResult(context, job, call)) ||
      openJobReply(context.catalogue, job, context.now());
    return { is: "done", result, outputSchema: undefined };
  }

  async getTask(
    asker: Asker & Pick<Call, "signal" | "reserve">,
    id: string,
  ): Promise<Task | Refused | undefined> {
    const job = await this.#findOwn(asker, id);
    const refusal = job && await whyWithheld(this.#context, job, asker);
    if (!job || refusal) return refusal;
    if (job.endedAt === null) return taskOf(job);
    // Without room for the result, the task goes on until there is some.
    if (asker.reserve?.(job.resultBytes) === false) return taskOf(job);
    const result: CallToolResult | undefined = await deliverResult(this.#context, job, {
      signal: asker.signal,
    });
    return taskOf(job, result);
  }

  /** False if the caller has no such job. */
  async cancelOwn(asker: Asker, id: string): Promise<boolean> {
    if (!await this.has(asker, id)) return false;
    const job = await this.cancel(id, { by: asker.caller.sub, how: "client" });
    // The client knows how it ended, so the same call may start anew.
    if (job) await markDelivered(this.#context, job);
    return true;
  }

  async has(asker: Asker, id: string): Promise<boolean> {
    const job = await this.#findOwn(asker, id);
    return job !== undefined && mayCancel(this.#context, job, asker.caller);
  }

  /** Undefined if it is not open. Whoever calls this has checked the decider's right. */
  cancel(id: string, decider: Decider): Promise<Job | undefined> {
    if (!JOB_ID.test(id)) return Promise.resolve(undefined);
    return endJob(this.#context, id, (job) => cancelled(job, decider));
  }

  decide(
    id: string,
    choice: Choice,
    findAuthority: (db: Db) => Promise<Authority | undefined>,
  ): Promise<Decided> {
    if (!JOB_ID.test(id)) return Promise.resolve({ is: "unknown" });
    return decideJob(this.#context, this.#runner, id, choice, findAuthority);
  }

  /** Anyone's job. Whoever shows it must check to whom. */
  async find(id: string): Promise<Job | undefined> {
    if (!JOB_ID.test(id)) return undefined;
    return await this.#context.store.read((db) => jobs.findJob(db, "id", id));
  }

  /** The newest first. */
  list(filter: JobFilter, limit: number): Promise<Job[]> {
    return this.#context.store.read((db) => jobs.listJobs(db, filter, limit));
  }

  /** Large ones are kept only for a job that had to be approved. */
  argumentsOf({ id }: Job): Promise<JsonObject | undefined> {
    const { store, catalogue } = this.#context;
    return store.read(async (db) =>
      await jobs.readPart(db, id, "arguments") ??
        await unseal(catalogue, await jobs.readPart(db, id, "sealedArguments"))
    );
  }

  /** Who or what has ended it. For a job that waits, it is what would end it if it were approved. */
  closureOf(job: Job): Promise<Closure | undefined> {
    return this.#context.store.read(async (db) => {
      const args = job.status === "waiting" && await jobs.readPart(db, job.id, "arguments");
      if (!args) return jobs.readPart(db, job.id, "closure");
      const isUnread = !this.#context.catalogue.source(job.source)?.declarations;
      return isUnread
        ? undefined
        : (await admitAgain(this.#context, db, job, args)).ending?.closure;
    });
  }

  findRecipient(callback: StoredCallback): Promise<Recipient | undefined> {
    return findRecipient(this.#context, this.#runner, callback);
  }

  /** Those that sign a dialogue's state. */
  stateSecrets(): Promise<Secrets> {
    return sharedSecretsOf(this.#context.catalogue, this.#context.store);
  }

  /** False if this round of signed state has been used before. */
  spendState(nonce: string, expiresAt: number): Promise<boolean> {
    return this.#context.commit.write((db) => jobs.spendState(db, nonce, expiresAt));
  }

  start(): Promise<void> {
    return this.#reaper.start();
  }

  /** Those who wait are told to ask again, which another replica or the next start answers. */
  endWaits(): void {
    this.#context.watchers.close();
  }

  stop(): void {
    this.#runner.isStopped = true;
    this.#reaper.stop();
    this.#context.outbox.stop();
    this.endWaits();
  }

  /** Resolves when the store has been told how each run of this replica ended. */
  settled(): Promise<void> {
    return this.#runner.settled();
  }

  #mayFlowDecide(job: Job): boolean {
    return job.status === "waiting" &&
      job.demands.every(({ is, met }) => met || is === "approval") &&
      reachesFlow(this.#context.catalogue.current, job);
  }

  /** The job has its own audit lines, and has been started, so this is no refusal of the call. */
  async #withhold({ id }: Job, { message }: Refused): Promise<CallOutcome> {
    await this.#context.presence.closeRequest(id).catch(ifStoreIsAway);
    return { is: "job", result: errorResult(message), outputSchema: undefined };
  }

  async #findOwn(asker: Asker, id: string): Promise<Job | undefined> {
    const job = await this.find(id);
    return job && belongsTo(job, asker) ? job : undefined;
  }
}
