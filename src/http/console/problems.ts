import { formatFault } from "../../config/fault.ts";
import { configWarnings } from "../../config/warnings.ts";
import type { LiveCatalogue } from "../../tools/live_catalogue.ts";
import { clip, leftOut, nodeLink } from "./format.ts";
import { type Content, type Html, html } from "./html.ts";

export const MAX_PROBLEMS = 50;

export interface ShownProblem {
  severity: "down" | "held back" | "warning";
  subject?: Content;
  message: string;
}

/** The gravest first. */
export function findProblems({ config, current, link }: LiveCatalogue): ShownProblem[] {
  const ofNodes = current.problems.map(({ severity, server, name, node, message }): ShownProblem => ({
    severity: severity === "held-back" ? "held back" : "warning",
    subject: [
      nodeLink(config, node, name || node.label || node.id),
      server && config.servers.length > 1 && ` on ${server}`,
    ],
    message,
  }));
  const stale = current.loaded ? " The tools shown are those last read." : "";
  return [
    ...link?.problem === undefined ? [] : [{ severity: "down" as const, message: link.problem + stale }],
    ...ofNodes.filter(({ severity }) => severity === "held back"),
    ...ofNodes.filter(({ severity }) => severity === "warning"),
    ...[...configWarnings(config)].map((fault) => ({ severity: "warning" as const, message: formatFault(fault) })),
  ];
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
