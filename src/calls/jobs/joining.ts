// Which earlier job a call is a retry of. Only a repeat of the caller's latest call is one.

import { LRUCache } from "lru-cache";
import type { Catalogue } from "../../catalogue/catalogue.ts";
import type { Entry } from "../../catalogue/entry.ts";
import { MINUTE_MS } from "../../net/time.ts";
import {
  type Job,
  joinableJobs,
  ownerOf,
  stopJoining,
  stopJoiningEnded,
} from "../../store/jobs.ts";
import type { Db } from "../../store/tables.ts";
import type { Call } from "../call.ts";
import { unchangedTool } from "./identity.ts";

const JOIN_ENDED_MS = 15 * MINUTE_MS;
const MAX_CALLERS = 20_000;

export class Joining {
  /** When each caller last made a call here that was no job, and may have changed something. */
  readonly #actedAt = new LRUCache<string, number>({ max: MAX_CALLERS });

  constructor(private readonly now: () => number) {}

  /** The jobs that `job` may be a retry of, the newest first. */
  async findDuplicates(
    db: Db,
    job: Job,
    { takesTasks }: Call,
    catalogue: Catalogue,
  ): Promise<Job[]> {
    // A task stands for an open request: its client follows it, and has no reason to repeat it.
    if (takesTasks && job.status === "working") return [];
    const since = Math.max(this.now() - JOIN_ENDED_MS, this.#actedAt.get(job.owner) ?? 0);
    // One that was to be approved for an earlier state of the tool says nothing about this call.
    return (await joinableJobs(db, job.callKey, since)).filter((earlier) =>
      earlier.startedAt !== null || unchangedTool(catalogue, earlier)
    );
  }

  /** After "lock, open", the answer "locked" is false, whichever tool has opened the door. */
  supersedeBy(db: Db, job: Job, { hints }: Entry): Promise<void> {
    return stopJoining(db, job, { alsoEnded: !hints.readOnly });
  }

  /** A job that has waited acts only now, so it also undoes those that ended while it waited. */
  async noteApprovedStart(db: Db, { owner }: Job, { hints }: Entry): Promise<void> {
    if (!hints.readOnly) await stopJoiningEnded(db, owner);
  }

  /** For a call that is no job. It must cost no request to the store. */
  noteDirectCall({ caller }: Call, { hints, kind }: Entry): void {
    if (kind === "tool" && !hints.readOnly) this.#actedAt.set(ownerOf(caller), this.now());
  }
}
