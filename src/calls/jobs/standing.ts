// Standing approvals: an approver lets one person repeat one call for a while, without asking.

import { periodAt } from "../../access/calendar.ts";
import { isInAny } from "../../access/gate.ts";
import type { Config } from "../../config/config.ts";
import type { JsonObject } from "../../model.ts";
import { randomSecret } from "../../net/secret.ts";
import { HOUR_MS, MINUTE_MS } from "../../net/time.ts";
import { whoIs } from "../../observe/audit.ts";
import type { Job, JobDemand } from "../../store/jobs.ts";
import {
  deleteStanding,
  insertStanding,
  listStanding,
  type StandingApproval,
} from "../../store/standing_approvals.ts";
import type { Db } from "../../store/tables.ts";
import type { JobContext } from "./context.ts";
import { includesDemand, keyOf } from "./demands.ts";
import { callKeyOf, withoutClaims } from "./identity.ts";
import { sealInWrite } from "./sealing.ts";

export type Term = "15-minutes" | "hour" | "day";

/** When one that is given now would end. Only a time zone says when the day does. */
export function termsAt({ timeZone }: Config, now: number): Partial<Record<Term, number>> {
  return {
    "15-minutes": now + 15 * MINUTE_MS,
    hour: now + HOUR_MS,
    ...timeZone && { day: periodAt("day", { now, timeZone }).endsAt },
  };
}

/** Never a confirmation or a count. A job from an earlier release has no causes to compare. */
export function mayStand({ is, causes }: JobDemand): boolean {
  return is === "approval" && causes !== undefined && causes.every(({ of }) => of !== "count");
}

/** The demands, of which each that a standing approval covers is met. */
export async function withStanding(
  context: JobContext,
  db: Db,
  { callKey, fingerprint }: Pick<Job, "callKey" | "fingerprint">,
  demands: readonly JobDemand[],
): Promise<readonly JobDemand[]> {
  if (!demands.some(mayStand)) return demands;
  const valid: StandingApproval[] = [];
  for (const standing of await listStanding(db, { callKey }, context.now())) {
    const holds = standing.fingerprint === fingerprint && await isBacked(context, db, standing);
    if (holds) valid.push(standing);
  }
  return demands.map((demand) => {
    const standing = mayStand(demand) && valid.find((each) => includesDemand(each, demand));
    if (!standing) return demand;
    const { id, giver, createdAt } = standing;
    return { ...demand, met: { by: giver, how: "standing" }, metAt: createdAt, standing: id };
  });
}

/** Whether its giver could give it now. */
export async function isBacked(
  { findApprover, now }: JobContext,
  db: Db,
  { giver, groups, createdAt }: StandingApproval,
): Promise<boolean> {
  // One that was given while the clock was far ahead would otherwise last until then.
  if (createdAt > now() + MINUTE_MS) return false;
  const approver = await findApprover(db, giver);
  return approver !== undefined && isInAny(approver, groups);
}

/** For those of the demands that may stand. Each replaces what its giver had allowed for it. */
export async function giveStanding(
  { catalogue, findApprover, now }: JobContext,
  db: Db,
  { job, args, demands }: { job: Job; args: JsonObject; demands: readonly JobDemand[] },
  giver: string,
  term: Term,
): Promise<StandingApproval[]> {
  const { owner, server, tool, source, fingerprint, caller } = job;
  const callKey = callKeyOf({ server, name: tool, caller }, args);
  const createdAt = now();
  const termEnd = termsAt(catalogue.config, createdAt)[term];
  if (termEnd === undefined) return [];
  // It ends with a guest's access, and does not come back if that is extended.
  const expiresAt = Math.min(termEnd, (await findApprover(db, giver))?.expiresAt ?? Infinity);
  const given: StandingApproval[] = [];
  for (const same of Map.groupBy(demands.filter(mayStand), keyOf).values()) {
    const standing = {
      ...{ id: randomSecret().slice(0, 32), callKey, owner, giver, server, tool, source },
      ...{ fingerprint, createdAt, expiresAt, caller: withoutClaims(caller) },
      ...{ groups: same[0]!.groups, causes: same.flatMap(({ causes }) => causes!) },
    };
    for (const earlier of await listStanding(db, { callKey, giver }, createdAt)) {
      if (includesDemand(standing, earlier)) await deleteStanding(db, { id: earlier.id });
    }
    await insertStanding(db, standing, await sealInWrite(catalogue, args));
    given.push(standing);
  }
  return given;
}

export function auditStanding(
  { catalogue }: JobContext,
  { id, server, tool, caller, giver, expiresAt }: StandingApproval,
  outcome: "standing-given" | "standing-ended",
  details: JsonObject,
): void {
  const until = new Date(expiresAt).toISOString();
  const fields = { server, tool, ...whoIs(caller), outcome, standing: id, giver, until };
  catalogue.log.audit("approval", { ...fields, ...details });
}
