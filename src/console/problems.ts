// The console's list of what is wrong.

import { CHECK_PROVIDER } from "../auth/verify/provider.ts";
import type { ProviderPool } from "../auth/verify/provider_pool.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";
import type { Config } from "../config/config.ts";
import { configWarnings } from "../config/warnings.ts";
import { describeProblem } from "../model.ts";
import { type Content, type Html, html } from "../net/html.ts";
import { clip, leftOut, nodeLink } from "./format.ts";

export const MAX_PROBLEMS = 50;

export interface ShownProblem {
  severity: "down" | "held back" | "warning";
  subject?: Content;
  message: string;
}

/** The gravest first. */
export function findProblems(
  { config, current, nodeReds }: LiveCatalogue,
  providers: ProviderPool,
): ShownProblem[] {
  const ofNodes = current.problems.map((
    { severity, server, name, node, message, fix },
  ): ShownProblem => ({
    severity: severity === "held-back" ? "held back" : "warning",
    subject: [
      nodeLink(config, node, name || node?.label || node?.id || ""),
      server && config.servers.length > 1 && ` on ${server}`,
    ],
    message: describeProblem({ message, fix }),
  }));
  const down = nodeReds.flatMap(({ nodeRed, problem, flows }): ShownProblem[] => {
    if (!problem) return [];
    const stale = flows ? " The tools shown are those last read." : "";
    const subject = nodeReds.length > 1 && nodeRed.setting;
    return [{ severity: "down", subject, message: describeProblem(problem) + stale }];
  });
  return [
    ...down,
    ...providerProblems(config, providers),
    ...ofNodes.filter(({ severity }) => severity === "held back"),
    ...ofNodes.filter(({ severity }) => severity === "warning"),
    ...[...configWarnings(config)].map((problem) => ({
      severity: "warning" as const,
      message: describeProblem(problem),
    })),
  ];
}

/** What the last attempts found. Showing the page contacts nobody. */
function providerProblems({ servers }: Config, providers: ProviderPool): ShownProblem[] {
  const issuers = new Map(servers.map(({ auth }) => [providers.get(auth), auth.issuer]));
  return [...issuers].flatMap(([provider, issuer]): ShownProblem[] => {
    const problem = provider?.keys.problem ?? provider?.discovery.problem;
    if (problem === undefined) return [];
    const [severity, what] = provider?.keys.problem
      ? ["down" as const, "keys"]
      : ["warning" as const, "metadata"];
    return [{
      severity,
      message: `The ${what} of ${issuer} could not be fetched: ${problem}. ${CHECK_PROVIDER}`,
    }];
  });
}

export function problemsCard(problems: readonly ShownProblem[]): Content {
  const item = ({ severity, subject, message }: ShownProblem): Html =>
    html`
      <li>
        <span class="tag ${severity === "warning" ? "refused" : "failed"}">${severity}</span>
        <p>${subject && html`<span class="subject">${subject}</span>`} ${clip(message, 600)}</p>
      </li>
    `;
  return problems.length > 0 && html`
    <section class="card" id="problems">
      <h2>Problems</h2>
      <ul>${problems.slice(0, MAX_PROBLEMS).map(item)}</ul>
      ${leftOut(problems.length, MAX_PROBLEMS, "problems", "doctor")}
    </section>
  `;
}
