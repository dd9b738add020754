// One person: their access, their clients, and the ways to shut them out.

import { type ConnectedClient, listClients } from "../../auth/accounts/clients.ts";
import type { PersonOverview } from "../../auth/accounts/overview.ts";
import { type Content, type Html, html } from "../../net/html.ts";
import { directoryOf, linkTo, type PageContext, type View } from "../context.ts";
import { clip, tag, tags, timeOf } from "../format.ts";
import { field } from "../parts.ts";
import { type Attempt, changeForm, knownGroups, typedIn } from "./forms.ts";
import { isAdmitted } from "../../auth/accounts/standing.ts";

const TONES = {
  "active": "answered",
  "invited": "accent",
  "locked-out": "refused",
  "blocked": "failed",
  "ended": "",
};

export function statusTag({ status }: PersonOverview): Html {
  return tag(status, TONES[status]);
}

export async function personView(
  context: PageContext,
  person: PersonOverview,
  attempt: Attempt | undefined,
): Promise<View> {
  const { name, displayName, methods, providers, usedAt, outside } = person;
  const clients = await listClients(directoryOf(context), name);
  const ways = [...methods, ...providers].join(" or ");
  const summary = html`
    <p class="status">
      ${statusTag(person)}
      <span>${!outside && (ways ? `Signs in by ${ways}.` : "Has no way to sign in yet.")}</span>
      ${usedAt !== null && html`<span>Last use ${timeOf(usedAt, context.now)}.</span>`}
      <a class="pill" href="${linkTo("activity", { person: name })}">Their activity</a>
      <a class="pill" href="${linkTo("activity", {
        person: name,
        outcome: "refused",
      })}">Their refusals</a>
    </p>
  `;
  const own = !outside &&
    [
      isAdmitted(name) ? admittedCard(person) : accessCard(context, person, attempt),
      clientsCard(context, name, clients),
    ];
  return {
    title: clip(displayName === name ? name : `${displayName} (${name})`, 500),
    body: [summary, own, controlsCard(person)],
  };
}

function accessCard(context: PageContext, person: PersonOverview, attempt?: Attempt): Html {
  const { name, groups, expiresAt } = person;
  const typed = typedIn(attempt, "access");
  const fields = [
    field("Groups", "groups", { value: typed("groups") ?? groups.join(", "), list: "groups" }),
    field("Days from now, or forever", "days", { value: typed("days"), placeholder: "unchanged" }),
  ];
  const known = knownGroups(context);
  const unused = groups.filter((group) => !known.includes(group));
  const servers = context.config.servers.filter(({ auth }) => auth.signIn);
  const toolLinks = servers.map(({ key, name }) => {
    const href = linkTo("tools", { server: key, groups: groups.join(", ") });
    return html`
      <a href="${href}">Their tools on ${clip(name)}</a>.
    `;
  });
  return html`
    <section class="card" id="access">
      <h2>Access</h2>
      ${changeForm("access", "Save", { values: { person: name }, fields })}
      <p class="note">
        ${expiresAt === null
          ? "It does not end."
          : ["It ends at ", timeOf(expiresAt, context.now), "."]}
        ${unused.length > 0 && `No gate names ${clip(unused.join(", "), 500)}.`}
        ${groups.length > 0 && toolLinks}
      </p>
    </section>
  `;
}

function admittedCard({ groups }: PersonOverview): Html {
  return html`
    <section class="card" id="access">
      <h2>Access</h2>
      <p>${tags(groups, "no groups")}</p>
      <p class="note">The provider's <code>admit</code> in the configuration decides their groups.</p>
    </section>
  `;
}

function clientsCard({ now }: PageContext, person: string, clients: ConnectedClient[]): Html {
  const rows = clients.map(({ id, clientName, resource, createdAt, usedAt }) => {
    const values = { person, grant: id };
    return html`
      <tr>
        <th scope="row">${clip(clientName, 200)}</th>
        <td data-label="Server">${resource}</td>
        <td data-label="Connected">${timeOf(createdAt, now)}</td>
        <td data-label="Last use">${timeOf(usedAt, now)}</td>
        <td>${changeForm("disconnect", "Disconnect", { values, style: "plain" })}</td>
      </tr>
    `;
  });
  const table = html`
    <table class="rows">
      <thead>
        <tr>
          <th>Client</th>
          <th>Server</th>
          <th>Connected</th>
          <th>Last use</th>
          <td></td>
        </tr>
      </thead>
      <tbody>${rows}</tbody>
    </table>
  `;
  return html`
    <section class="card" id="clients">
      <h2>Clients</h2>
      ${rows.length > 0 ? table : html`<p class="empty">They have not connected any.</p>`}
    </section>
  `;
}

function controlsCard({ name, status, outside }: PersonOverview): Html {
  const values = { person: name };
  const control = (text: string, form: Html): Content => html`<li><p>${text}</p>${form}</li>`;
  const blocking = status === "blocked"
    ? control(
      "Lets them in again, with all that they had.",
      changeForm("unblock", "Unblock", { values, style: "plain" }),
    )
    : control(
      "Shuts them out until you unblock them. Nothing is deleted.",
      changeForm("block", "Block", { values, style: "danger" }),
    );
  const irreversible = { values, confirm: "I am sure", style: "danger" } as const;
  const links = !outside && !isAdmitted(name) && [
    control(
      "A new invitation. It voids the one before.",
      changeForm("invite", "New link", { values, style: "plain" }),
    ),
    control(
      "For a lost phone: a new invitation, and their passkeys, password, sessions and clients go.",
      changeForm("reset", "Reset", irreversible),
    ),
  ];
  const removal = !outside && control(
    `Removes them, and all that they held.${
      isAdmitted(name) ? " The provider can let them in again." : ""
    }`,
    changeForm("remove", "Remove", irreversible),
  );
  return html`
    <section class="card">
      <h2>Manage</h2>
      <ul class="controls">${blocking}${links}${removal}</ul>
    </section>
  `;
}
