/** The read-only console: one page, with no script and no outside asset. */
import { randomSecret } from "../net/secret.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import { VERSION } from "../version.ts";
import { HttpError } from "../http/http_error.ts";
import type { Services } from "../http/context.ts";
import css from "./console.css" with { type: "text" };
import { clockTime, count, editorUrl } from "./format.ts";
import { type Content, html, styleElement } from "../net/html.ts";
import { latencyPlot, ratePlot } from "./plots.ts";
import { findProblems, problemsCard, type ShownProblem } from "./problems.ts";
import { recentCard } from "./recent.ts";
import { serverCard } from "./server_card.ts";
import { FAVICON, LOGO } from "../net/logo.ts";
import { MAIN } from "../config/node_reds.ts";

const REFRESH_SECONDS = 5;

/** `?server=KEY` picks the server to show, and `?live` makes the page reload itself. */
export function answerConsole(
  { searchParams }: URL,
  { toolbox, providers, activity, now: clock }: Services,
): Response {
  const { catalogue, catalogue: { config, current } } = toolbox;
  const key = searchParams.get("server") ?? config.servers[0]!.key;
  const offered = current.servers.get(key);
  if (!offered) {
    throw new HttpError(404, "not_found", "No server has this key. The page at / lists them.");
  }
  const live = searchParams.has("live");
  const address = (server: string, live: boolean): string =>
    `?server=${server}${live ? "&live" : ""}`;

  const now = clock();
  const minutes = activity.timeline.hourUpTo(now);
  const problems = findProblems(catalogue, providers);
  const recentOptions = { now, namesServers: config.servers.length > 1 };
  const nonce = randomSecret();
  const page = html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <title>flowgate</title>
        <link rel="icon" href="${FAVICON}">
        ${styleElement(css, nonce)}
      </head>
      <body>
        <header class="top">
          <h1>${LOGO} flowgate <small>${VERSION}</small></h1>
          <p class="status">
            ${nodeRedStatus(catalogue)} ${problemCount(problems)}
            <span class="pill">${count(toolbox.callsInFlight)} in flight</span>
            <a class="pill" href="${address(key, !live)}">${live
              ? "Stop reloading"
              : "Keep reloading"}</a>
          </p>
        </header>
        <main>
          ${problemsCard(problems)}
          <div class="pair">${ratePlot(minutes)}${latencyPlot(minutes)}</div>
          ${serverCard(
            config,
            offered,
            offered.loaded,
            (other) => `${address(other, live)}#server`,
          )}
          <div class="pair">
            ${recentCard("calls", activity.calls, recentOptions)}
            ${recentCard("refusals", activity.refusals, recentOptions)}
          </div>
        </main>
        <footer>This replica at ${clockTime(
          now,
        )}. Times are UTC. <a href="metrics">Metrics</a></footer>
      </body>
    </html>
  `;
  return new Response(page.markup, {
    headers: {
      "content-type": "text/html; charset=utf-8",
      "content-security-policy": `default-src 'none'; style-src 'nonce-${nonce}'; img-src data:; ` +
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
      "cache-control": "no-store",
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
      // Left to find the address itself, Chromium only scrolls to the fragment, if there is one.
      ...live && { refresh: `${REFRESH_SECONDS}; url=${address(key, true)}` },
    },
  });
}

function nodeRedStatus({ config, nodeReds }: LiveCatalogue): Content {
  return nodeReds.map(({ nodeRed: { key }, problem, readAt }) => {
    const [tone, state] = problem !== undefined
      ? ["failed", "cannot be read"]
      : readAt === undefined
      ? ["refused", "is not read yet"]
      : ["answered", "is up"];
    const name = key === MAIN ? "Node-RED" : `Node-RED ${key}`;
    return html`<a class="pill dot ${tone}" href="${editorUrl(config, key)}">${name} ${state}</a>`;
  });
}

function problemCount(problems: readonly ShownProblem[]): Content {
  if (problems.length === 0) return html`<span class="pill dot answered">No problems</span>`;
  const tone = problems.every(({ severity }) => severity === "warning") ? "refused" : "failed";
  const text = problems.length === 1 ? "1 problem" : `${count(problems.length)} problems`;
  return html`<a class="pill dot ${tone}" href="#problems">${text}</a>`;
}
