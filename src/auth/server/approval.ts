// `/approve/ID`: a signed-in person decides a call that waits. The link alone grants nothing.

import { awaits, hasSay, personsAuthority } from "../../calls/jobs/approvals.ts";

import { type Job, ownerOf } from "../../store/jobs.ts";
import type { Person } from "../../store/people.ts";
import { callerOf } from "../accounts/standing.ts";
import type { SignInContext } from "./context.ts";
import { orShowAgain } from "./forms.ts";
import { approvalPage } from "./pages/approval_page.ts";
import type { JobLists } from "./pages/jobs_card.ts";
import { chargePerson, readForm } from "./requests.ts";
import { findSession, lookUpSession } from "./session.ts";
import { askToSignIn } from "./sign_in.ts";
import { OPERATOR, SignInError } from "./sign_in_error.ts";

const MAX_LISTED = 100;

export async function showApproval(context: SignInContext): Promise<Response> {
  const session = await findSession(context);
  return session ? show(context, session.person) : askToSignIn(context, "to see this request");
}

export async function decideApproval(context: SignInContext): Promise<Response> {
  const form = await readForm(context);
  const session = await findSession(context);
  const again = (): Response => context.http.redirect(context.url.pathname, 303);
  // Someone else has signed in at this browser since the page was shown.
  if (!session || form.get("person") !== session.person.handle) return again();
  const { person, hash } = session;
  const choice = form.require("decision");
  if (choice !== "approve" && choice !== "decline") {
    throw new SignInError("invalid_request", "The decision is unknown.", "Use one of the buttons.");
  }
  chargePerson(context, person.sub);
  const { id } = await findVisible(context, person);
  return orShowAgain(context, async () => {
    const { is } = await context.jobs.decide(id, choice, async (db) => {
      const latest = await lookUpSession(db, hash, context);
      return latest && personsAuthority(callerOf(latest.person));
    });
    if (is === "taken") return again();
    const options = { sub: person.sub, status: is === "unreachable" ? 503 : 409 };
    throw is === "unreachable"
      ? new SignInError(
        "unreachable",
        "Node-RED cannot be reached, so it is not approved yet.",
        "Try again in a moment.",
        options,
      )
      : new SignInError(
        "not_waiting",
        "Your answer changed nothing.",
        "This request was not waiting for you.",
        options,
      );
  }, (problem) => show(context, person, problem));
}

/** What `/account` shows of jobs. */
export async function jobListsOf(context: SignInContext, person: Person): Promise<JobLists> {
  const { jobs, servers } = context;
  const caller = callerOf(person);
  const authority = personsAuthority(caller);
  const owner = ownerOf(caller);
  const { openJobs } = context.config.limits;
  const lists = servers.map(({ key: server }) =>
    jobs.list({ status: "waiting", server }, openJobs)
  );
  const waiting = (await Promise.all(lists)).flat();
  const working = await jobs.list({ status: "working", owner }, MAX_LISTED);
  return {
    forThem: waiting.filter((job) => awaits(job, authority)).slice(0, MAX_LISTED),
    own: [...waiting.filter((job) => job.owner === owner), ...working].slice(0, MAX_LISTED),
  };
}

async function show(
  context: SignInContext,
  person: Person,
  problem?: SignInError,
): Promise<Response> {
  const job = await findVisible(context, person);

  const args = await context.jobs.argumentsOf(job);
  return approvalPage(context, { job, args, person, problem });
}

/** To anyone but its caller and its approvers, a request does not exist. */
async function findVisible(context: SignInContext, person: Person): Promise<Job> {
  const job = await context.jobs.find(context.http.req.param("id") ?? "");
  const caller = callerOf(person);
  const isHere = job && job.demands.length > 0 &&
    context.servers.some(({ key }) => key === job.server);
  if (isHere && (job.owner === ownerOf(caller) || hasSay(job, personsAuthority(caller)))) {
    return job;
  }
  throw new SignInError(
    "no_such_request",
    `You are signed in as ${person.name}. This link is too old, or is for someone else to decide.`,
    `If you should be able to approve it, ask ${OPERATOR}.`,
    { status: 404, sub: person.sub },
  );
}
