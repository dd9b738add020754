// The cards of the account page that show what waits for a person, and their own open jobs.

import { describeProgress } from "../../../calls/jobs/replies.ts";
import { type Html, html } from "../../../net/html.ts";
import type { Job } from "../../../store/jobs.ts";
import { callerName } from "./approval_page.ts";
import { hidden } from "./form_parts.ts";

export interface JobLists {
  readonly forThem: readonly Job[];
  readonly own: readonly Job[];
}

export function jobCards({ forThem, own }: JobLists): Html {
  return html`${card("Waiting for you", forThem.map(request))} ${
    card("Your open jobs", own.map(ownJob))
  }`;
}

function card(title: string, items: readonly Html[]): Html | false {
  return items.length > 0 && html`
    <section class="card">
      <h2>${title}</h2>
      <ul class="items">${items}</ul>
    </section>
  `;
}

function request(job: Job): Html {
  return html`
    <li class="row">
      <div><code>${job.tool}</code><p>Asked by ${callerName(job)}</p></div>
      <a class="button" href="/approve/${job.id}">Review</a>
    </li>
  `;
}

function ownJob({ id, tool, status, progress }: Job): Html {
  const state = status === "waiting" ? "Waiting for approval" : describeProgress(progress);
  return html`
    <li class="row">
      <div><code>${tool}</code><p class="quiet">${state || "Running"}</p></div>
      <form method="post" action="/account/cancel">
        ${hidden("job", id)}
        <button class="small">Cancel</button>
      </form>
    </li>
  `;
}
