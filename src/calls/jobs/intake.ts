// Records an admitted call as a job, or joins it to the job of the same call.

import type { Limits } from "../../config/config.ts";
import { sizeOf } from "../../net/json.ts";
import { randomSecret } from "../../net/secret.ts";
import * as jobs from "../../store/jobs.ts";
import type { Job } from "../../store/jobs.ts";
import type { Db } from "../../store/tables.ts";
import type { Admitted } from "../admission.ts";
import { type Call, type Refused, refused } from "../call.ts";
import { charge, judge, momentOf, readSituation } from "../judgement.ts";
import type { JobContext } from "./context.ts";
import { isMet, merged } from "./demands.ts";
import { callKeyOf, fingerprintOf } from "./identity.ts";
import { queueRequests } from "./outbox.ts";
import { type Runner, startOf } from "./runner.ts";
import { seal } from "./sealing.ts";
import { withStanding } from "./standing.ts";

/** A person must be able to read what they approve. */
export const MAX_APPROVED_BYTES = 64 * 1024;
/** Up to this, those of a job that needs no approval are kept too, to tell it from its like. */
const MAX_SHOWN_BYTES = 4 * 1024;
const TOO_LARGE = `A call that needs approval may have ${MAX_APPROVED_BYTES} bytes of arguments, ` +
  "and this has more. Nothing ran. Send less.";

/** How far a call has come before it is submitted. */
export interface Prelude {
  readonly confirmed: boolean;
  /** With this, the call can only join a job. */
  readonly refusal?: Refused | undefined;
}

export interface Submission extends Omit<Admitted, "refusal">, Prelude {
  /** The id that a new job gets. */
  readonly id: string;
}

export type Intake = { is: "new" | "joined"; job: Job } | Refused;

/** Throws `StoreError`. The caller holds `presence` meanwhile. */
export async function takeIn(
  context: JobContext,
  runner: Runner,
  call: Call,
  submission: Submission,
): Promise<Intake> {
  const { commit, presence, catalogue, joining, now } = context;
  const { entry, args } = submission;
  const secret = randomSecret();
  const run = { entry, args, caller: call.caller, secret };
  const size = sizeOf(args);
  const sealed = size <= MAX_APPROVED_BYTES ? await seal(context, args) : undefined;
  const judged = new Set([presence.id]);
  let isStartWritten = false;
  while (true) {
    const step = await commit.write(async (db): Promise<Intake | { is: "held"; at: string }> => {
      const situation = await readSituation(db, run, momentOf(catalogue.config, now()));
      const { refusal = submission.refusal, demands } = judge(run, situation);
      const job = await newJob(context, db, call, { ...submission, demands }, secret);
      const isWaiting = job.status === "waiting";
      const duplicates = await joining.findDuplicates(db, job, call, catalogue.current);
      const joined = duplicates.find(({ id, openAt }) =>
        openAt === null || (openAt === presence.id && !presence.openRequests.has(id))
      );
      if (joined) return { is: "joined", job: await withCaller(db, joined, call, context.now()) };
      const at = duplicates.find(({ openAt }) => !judged.has(openAt!))?.openAt;
      if (at) return { is: "held", at };
      // Only now: a retry of the last call that a limit allowed must get that call's answer.
      if (refusal) return refusal;
      if (isWaiting && size > MAX_APPROVED_BYTES) return refused("limit", TOO_LARGE);
      const full = await findFullLimit(db, job, catalogue.config.limits);
      if (full) return refused("limit", `${full} Nothing ran; try again when one has ended.`);
      if (!isWaiting) await presence.beat(db);
      await joining.supersedeBy(db, job, entry);
      await jobs.insertJob(db, {
        ...job,
        arguments: isWaiting ? JSON.stringify(args) : null,
        sealedArguments: job.demands.length > 0 || size <= MAX_SHOWN_BYTES ? sealed : undefined,
        charge: isWaiting ? undefined : await charge(db, run, situation),
      });
      await queueRequests(context, db, job, [...job.demands.keys()]);
      isStartWritten = !isWaiting;
      return { is: "new", job };
    }).catch((error: unknown) => {
      if (isStartWritten) runner.abandon(submission.id, secret);
      throw error;
    });
    if (step.is === "held") {
      // The first request counts as open only if the replica that had it is alive.
      await presence.awaitVerdict(step.at);
      judged.add(step.at);
      continue;
    }
    if (step.is !== "new") return step;
    if (step.job.status === "waiting") context.outbox.sendSoon();
    else runner.start(step.job, run);
    return step;
  }
}

/** A provider's word about a caller comes only with their token, so the newest one is kept. */
export async function withCaller(db: Db, job: Job, { caller }: Call, now: number): Promise<Job> {
  const isNews = job.status === "waiting" && caller.client === job.caller.client &&
    JSON.stringify(caller) !== JSON.stringify(job.caller);
  return isNews ? await jobs.updateJob(db, job, now, { caller }) : job;
}

async function newJob(
  context: JobContext,
  db: Db,
  call: Call,
  submission: Submission,
  secret: string,
): Promise<Job> {
  const { id, entry, args, demands, confirmed } = submission;
  const { current, config } = context.catalogue;
  const now = context.now();
  const job: Job = {
    id,
    server: call.server,
    owner: jobs.ownerOf(call.caller),
    callKey: callKeyOf(call, args),
    tool: entry.name,
    source: entry.source,
    routeId: entry.route.id,
    fingerprint: fingerprintOf(current.servers.get(call.server)!.server, entry),
    status: "waiting",
    caller: call.caller,
    demands: merged(demands).map((demand) =>
      demand.is === "confirmation" && confirmed
        ? { ...demand, met: { by: call.caller.sub, how: "client" }, metAt: now }
        : demand
    ),
    progress: {},
    createdAt: now,
    updatedAt: now,
    deadline: now + Math.ceil(config.limits.approvalSeconds * 1000),
    resultBytes: 0,
    ...{ openAt: null, runBy: null, runHash: null, nodeRun: null },
    ...{ startedAt: null, endedAt: null, deliveredAt: null },
  };
  job.demands = await withStanding(context, db, job, job.demands);
  if (!job.demands.every(isMet)) return job;
  const openAt = call.takesTasks ? null : context.presence.id;
  return { ...job, ...startOf(context, job, entry, secret), openAt };
}

async function findFullLimit(db: Db, job: Job, limits: Limits): Promise<string | undefined> {
  const { jobsPerCaller, approvalsPerCaller, openJobs } = limits;
  const own = await jobs.openStatusesOf(db, job.owner);
  const waiting = own.filter((status) => status === "waiting");
  if (job.status === "waiting" && waiting.length >= approvalsPerCaller) {
    return `${waiting.length} of your calls wait for approval (limits.approvalsPerCaller).`;
  }
  if (own.length >= jobsPerCaller) {
    return `You have ${own.length} open jobs (limits.jobsPerCaller).`;
  }
  const open = await jobs.countOpenJobs(db);
  return open >= openJobs ? `${open} jobs are open (limits.openJobs).` : undefined;
}
