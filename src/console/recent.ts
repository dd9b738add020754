// The console's list of recent calls and refusals.

import type { ActivityEvent, Recent } from "../observe/activity.ts";
import { clip, clockTime, duration } from "./format.ts";
import { type Html, html } from "../net/html.ts";

/** The rest are folded away. A refusal takes more room, with its reason. */
const OPEN_ROWS = { calls: 7, refusals: 5 };

export interface RecentOptions {
  now: number;
  namesServers: boolean;
}

export function recentCard(
  what: "calls" | "refusals",
  recent: Recent,
  options: RecentOptions,
): Html {
  const items = recent.newestFirst().map((event) => item(event, options));
  const older = items.slice(OPEN_ROWS[what]);
  return html`
    <section class="card recent" id="${what}">
      <h2>Recent ${what}</h2>
      ${items.length === 0 && html`<p class="empty">None since the gateway started.</p>`}
      <ol>${items.slice(0, OPEN_ROWS[what])}</ol>
      ${older.length > 0 && html`
        <details>
          <summary>${older.length} earlier</summary>
          <ol>${older}</ol>
        </details>
      `}
    </section>
  `;
}

function item(event: ActivityEvent, { now, namesServers }: RecentOptions): Html {
  const { time, server, what, who, client, tone, outcome, reason, durationMs } = event;
  const stamp = new Date(time).toISOString();
  const isToday = stamp.startsWith(new Date(now).toISOString().slice(0, 10));
  const by = `${namesServers ? `on ${server}, ` : ""}by ${clip(who)}${
    client ? ` with ${clip(client)}` : ""
  }`;
  return html`
    <li>
      <time datetime="${stamp}" title="${stamp}">${isToday
        ? clockTime(time)
        : stamp.slice(0, 10)}</time>
      <div><span class="name">${clip(what)}</span> <span class="who">${by}</span></div>
      <span class="took">${tone !== "refused" && durationMs !== undefined &&
        duration(durationMs)}</span>
      <span class="tag ${tone}">${outcome}</span>
      ${outcome !== "ok" && html`<p>${clip(reason, 400)}</p>`}
    </li>
  `;
}
