// People: who has access, and through which clients?

import { listPeople, type PersonOverview } from "../../auth/accounts/overview.ts";
import { hasProvider } from "../../auth/accounts/people.ts";
import { usesSignIn } from "../../config/sign_in.ts";
import { type Content, type Html, html } from "../../net/html.ts";
import { directoryOf, linkTo, type PageContext, parameter, type View } from "../context.ts";
import { clip, tags, timeOf } from "../format.ts";
import { field, notice, paged } from "../parts.ts";
import { type Attempt, changeForm, groupSuggestions, typedIn } from "./forms.ts";
import { keysCard } from "./keys.ts";
import { personView, statusTag } from "./person.ts";

export const PEOPLE_PER_PAGE = 50;
/** With fewer, there is nothing to search for. */
const SEARCH_FROM = 10;

const DONE = new Map([
  ["access", "Saved. It also counts for clients that are connected already."],
  ["block", "Blocked. Their clients are refused from now on."],
  ["unblock", "Unblocked."],
  ["remove", "Removed, with their sign-in methods, sessions and clients."],
  ["disconnect", "Disconnected. To stop them from connecting it again, block them."],
  ["remove-key", "The key has been removed."],
]);

export async function peoplePage(context: PageContext, attempt?: Attempt): Promise<View> {
  const people = await listPeople(directoryOf(context));
  const done = DONE.get(parameter(context, "done"));
  const message = attempt ? notice(attempt.problem, "failed") : done && notice(done, "answered");
  const name = attempt ? attempt.form.get("person") ?? "" : parameter(context, "name");
  const person = people.find((each) => each.name === name);
  const { title, body } = person ? await personView(context, person, attempt) : {
    title: "People",
    body: [
      name && !attempt && notice(`Nobody is named "${clip(name)}".`, "failed"),
      peopleCard(context, people),
      usesSignIn(context.config) && inviteCard(attempt),
      await keysCard(context, attempt),
      hasProvider(context.config) && outsidersCard(attempt),
    ],
  };
  const whole = [message, body, groupSuggestions(context)];
  return { title, body: whole, status: attempt ? 400 : 200, hasChanges: true };
}

function peopleCard(context: PageContext, people: readonly PersonOverview[]): Html {
  const typed = parameter(context, "q");
  const words = typed.toLowerCase().split(/\s+/);
  const matching = people.filter(({ name, displayName, status, groups, clients }) => {
    const text = [name, displayName, status, ...groups, ...clients.map(({ name }) => name)].join(
      " ",
    );
    return words.every((word) => text.toLowerCase().includes(word));
  });
  const { shown, links } = paged(context, matching, PEOPLE_PER_PAGE);
  const nobody = people.length > 0
    ? "Nobody matches."
    : usesSignIn(context.config)
    ? "Nobody yet. Invite the first person below."
    : "No server uses built-in sign-in. To invite people, set auth.signIn: true on one.";
  const search = (people.length >= SEARCH_FROM || typed) && html`
    <form class="fields" role="search" action="./people">
      ${field("Name, group, status or client", "q", { type: "search", value: typed })}
      <button class="plain">Search</button>
    </form>
  `;
  const table = html`
    <table class="rows">
      <thead>
        <tr>
          <th>Name</th>
          <th>Status</th>
          <th>Groups</th>
          <th>Clients</th>
          <th>Last use</th>
          <th>Ends</th>
        </tr>
      </thead>
      <tbody>${shown.map((person) => row(person, context.now))}</tbody>
    </table>
  `;
  return html`
    <section class="card" id="people">
      <h2>Who has access</h2>
      ${search} ${shown.length > 0 ? table : html`<p class="empty">${nobody}</p>`} ${links}
    </section>
  `;
}

function row(person: PersonOverview, now: number): Content {
  const { name, displayName, groups, clients, usedAt, expiresAt } = person;
  const clientNames = [...new Set(clients.map((client) => client.name))].join(", ");
  return html`
    <tr>
      <th scope="row">
        <a href="${linkTo("people", { name })}">${clip(displayName, 255)}</a>
        ${displayName !== name && html`<i>${clip(name, 255)}</i>`}
      </th>
      <td>${statusTag(person)}</td>
      <td data-label="Groups">${tags(groups, "none")}</td>
      <td data-label="Clients">${clip(clientNames, 300) || "–"}</td>
      <td data-label="Last use">${timeOf(usedAt, now)}</td>
      <td data-label="Ends">${timeOf(expiresAt, now)}</td>
    </tr>
  `;
}

function inviteCard(attempt: Attempt | undefined): Html {
  const typed = typedIn(attempt, "add");
  const fields = [
    field("Name", "name", { value: typed("name"), required: true }),
    field("Groups", "groups", { value: typed("groups"), list: "groups", placeholder: "a, b" }),
    field("Days of access", "days", { value: typed("days"), placeholder: "forever" }),
  ];
  return html`
    <section class="card" id="invite">
      <h2>Invite someone</h2>
      ${changeForm("add", "Invite", { fields })}
    </section>
  `;
}

function outsidersCard(attempt: Attempt | undefined): Html {
  const value = typedIn(attempt, "block")("person");
  const fields = field("The sub of their token", "person", { value, required: true });
  return html`
    <section class="card" id="outsiders">
      <h2>Callers from your identity provider</h2>
      <p class="note">
        The provider decides who they are. <a href="./activity">Activity</a> shows who has come, and
        each one's sub.
      </p>
      ${changeForm("block", "Block", { fields, style: "danger" })}
    </section>
  `;
}
