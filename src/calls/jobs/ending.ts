// The ways in which a job ends. The first to be written stands.

import { Buffer } from "node:buffer";
import type { CallToolResult } from "@modelcontextprotocol/server";
import { type Decider, findJob, type Job, trimEndedJobs, updateJob } from "../../store/jobs.ts";
import type { Db, JobStatus } from "../../store/tables.ts";
import type { CallOutcome } from "../call.ts";
import { verdictOf } from "../outcome.ts";
import { errorResult } from "../results.ts";
import { announceDecision, auditJob, emit, type Verdict } from "./announce.ts";
import type { JobContext } from "./context.ts";
import { withoutClaims } from "./identity.ts";

/** Of one caller's ended jobs. Past either, the oldest go before their day is over. */
export const MAX_KEPT = { jobs: 1_000, bytes: 64 * 1024 * 1024 };

export interface Ending {
  readonly status: Exclude<JobStatus, "waiting" | "working">;
  readonly result: CallToolResult;
  readonly verdict: Verdict;
  readonly decider?: Decider;
}

export function endingOf(
  outcome: Extract<CallOutcome, { is: "done" | "failed" | "refused" }>,
): Ending {
  const result = outcome.is === "done"
    ? outcome.result as CallToolResult
    : errorResult(outcome.message);
  const verdict = verdictOf(outcome, "its job is done");
  return { status: result.isError ? "failed" : "completed", result, verdict };
}

export function declined({ tool }: Job, decider: Decider): Ending {
  const message = `The call to ${tool} was declined, so it did not run. Tell the user. ` +
    "Do not ask again unless they tell you to.";
  return { ...unapproved("declined", message, `${decider.by} declined it`), decider };
}

export function expired({ tool }: Job): Ending {
  const message = `The call to ${tool} was not approved in time, so it did not run. ` +
    `Tell the user. If they still want it, call ${tool} again.`;
  return unapproved("expired", message, "it was not approved in time");
}

export function cancelled({ tool, status }: Job, decider: Decider): Ending {
  const reason = `${decider.by} cancelled it`;
  if (status === "waiting") {
    const message = `The call to ${tool} was cancelled before it was approved. It did not run.`;
    return { ...unapproved("cancelled", message, reason), decider };
  }
  const message = `The call to ${tool} was cancelled after it had started. ` +
    "Some or all of its work may have been done.";
  const verdict = { decision: "allowed", outcome: "cancelled", reason } as const;
  return { status: "cancelled", result: errorResult(message), verdict, decider };
}

function unapproved(status: Ending["status"], message: string, reason: string): Ending {
  const verdict = { decision: "refused", outcome: "unapproved", reason } as const;
  return { status, result: errorResult(message), verdict };
}

/** Ends a job, unless it has ended, or `choose` finds in its latest state that it must not. */
export async function endJob(
  context: JobContext,
  id: string,
  choose: (job: Job) => Ending | undefined,
): Promise<Job | undefined> {
  const ended = await context.commit.write(async (db) => {
    const job = await findJob(db, "id", id);
    const ending = job?.endedAt === null && choose(job);
    return ending ? { job: await writeEnding(db, job, ending, context.now()), ending } : undefined;
  });
  if (ended) announceEnding(context, ended.job, ended.ending);
  return ended?.job;
}

export async function writeEnding(db: Db, job: Job, ending: Ending, now: number): Promise<Job> {
  const result = JSON.stringify(ending.result);
  const ended = await updateJob(db, job, now, {
    status: ending.status,
    endedAt: now,
    caller: withoutClaims(job.caller),
    arguments: null,
    result,
    resultBytes: Buffer.byteLength(result),
  });
  await trimEndedJobs(db, job, MAX_KEPT);
  return ended;
}

export function announceEnding(context: JobContext, job: Job, ending: Ending): void {
  const { status, verdict, decider } = ending;
  context.watchers.wake(job.id);
  const wasWaiting = job.startedAt === null;
  if (wasWaiting && status !== "completed" && status !== "failed") {
    announceDecision(context, job, status, decider);
  }
  if (status === "cancelled") emit(context, job, "job.cancelled", { ...decider });
  auditJob(context, job, {
    ...verdict,
    durationMs: job.endedAt! - (job.startedAt ?? job.createdAt),
  });
}
