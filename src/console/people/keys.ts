// The keys of scripts and agents, on the People page.

import { type KeyOverview, listKeys } from "../../auth/accounts/keys.ts";
import { type Html, html } from "../../net/html.ts";
import { directoryOf, linkTo, type PageContext } from "../context.ts";
import { tag, tags, timeOf } from "../format.ts";
import { choice, field, paged } from "../parts.ts";
import { type Attempt, changeForm, typedIn } from "./forms.ts";

const KEYS_PER_PAGE = 25;

export async function keysCard(context: PageContext, attempt: Attempt | undefined): Promise<Html> {
  const keys = await listKeys(directoryOf(context));
  const { shown, links } = paged(context, keys, KEYS_PER_PAGE, "keys");
  const servers = context.config.servers.map(({ key, name }) => [key, name] as const);
  const typed = typedIn(attempt, "add-key");
  const fields = [
    field("Key name", "name", { value: typed("name"), required: true }),
    field("Key groups", "groups", { value: typed("groups"), list: "groups", placeholder: "a, b" }),
    field("Only these tools", "tools", { value: typed("tools"), placeholder: "any" }),
    servers.length > 1 && choice("Server", "server", servers, typed("server")),
    field("Days it lasts", "days", { value: typed("days"), placeholder: "forever" }),
  ];
  const table = html`
    <table class="rows">
      <thead>
        <tr>
          <th>Name</th>
          <th>Server</th>
          <th>Groups</th>
          <th>Tools</th>
          <th>Last use</th>
          <th>Ends</th>
          <td></td>
        </tr>
      </thead>
      <tbody>${shown.map((key) => row(key, context.now))}</tbody>
    </table>
  `;
  const none =
    html`<p class="note">None yet. A key is for a script or an agent with no browser.</p>`;
  return html`
    <section class="card" id="keys">
      <h2>Keys</h2>
      ${keys.length > 0 ? table : none} ${links} ${changeForm("add-key", "Make a key", { fields })}
    </section>
  `;
}

function row(key: KeyOverview, now: number): Html {
  const { name, status, server, groups, tools, usedAt, expiresAt } = key;
  const removal = { values: { name }, confirm: "I am sure", style: "danger" } as const;
  return html`
    <tr>
      <th scope="row">
        <a href="${linkTo("activity", { person: `key:${name}` })}">${name}</a>
        ${status !== "active" && tag(status, "refused")}
      </th>
      <td data-label="Server">${server}</td>
      <td data-label="Groups">${tags(groups, "none")}</td>
      <td data-label="Tools">${tags(tools ?? [], "any")}</td>
      <td data-label="Last use">${timeOf(usedAt, now)}</td>
      <td data-label="Ends">${timeOf(expiresAt, now)}</td>
      <td>${changeForm("remove-key", "Remove", removal)}</td>
    </tr>
  `;
}
