// The console's summary of one server.

import type { Config, ServerConfig } from "../config/config.ts";
import type { ServerCatalogue } from "../catalogue/server_catalogue.ts";
import { clientLines } from "../auth/client_lines.ts";
import { clip } from "./format.ts";
import { type Html, html } from "../net/html.ts";
import { matrix } from "./matrix.ts";

/**
 * One server: who may use what, and how to connect. `linkTo` gives the address of another server's
 * card.
 */
export function serverCard(
  config: Config,
  offered: ServerCatalogue,
  loaded: boolean,
  linkTo: (key: string) => string,
): Html {
  const tab = ({ key, name }: ServerConfig): Html =>
    html`<a href="${linkTo(key)}" aria-current="${key === offered.server.key ? "page" : "false"}">${
      clip(name, 40)
    }</a>`;
  const nothing = loaded
    ? "No tools yet. Deploy a flow that starts with an mcp-in node."
    : "The tools will show once Node-RED has been read.";
  return html`
    <section class="card" id="server">
      <nav class="tabs" aria-label="Servers">${config.servers.map(tab)}</nav>
      <div class="server">
        <div class="access">
          <h2>Who may use what</h2>
          ${loaded && offered.entries.length > 0
            ? matrix(config, offered)
            : html`<p class="empty">${nothing}</p>`}
        </div>
        ${connect(offered.server)}
      </div>
    </section>
  `;
}

function connect(server: ServerConfig): Html {
  const { lines, note } = clientLines(server);
  const entry = ([label, line]: [string, string]): Html =>
    html`
      <h3>${label}</h3>
      <pre>${line}</pre>
    `;
  return html`
    <div class="connect">
      <h2>Connect</h2>
      ${Object.entries({ Address: server.url, ...lines }).map(entry)}
      <p class="note">${note}</p>
    </div>
  `;
}
