/** Groups × tools. Every cell is the gate's own answer. */
import { conditionsOf, decide, type Decision, isInAllowlist } from "../access/decide.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { ServerCatalogue } from "../catalogue/server_catalogue.ts";
import type { Config, ServerConfig } from "../config/config.ts";
import { type Content, type Html, html } from "../net/html.ts";
import { clip, leftOut, nodeLink } from "./format.ts";

export const MAX_TOOLS = 200;
export const MAX_GROUPS = 24;
const MAX_RULES = 5;

const MARKS = {
  allowed: "allowed",
  partly: "only together with one of the server's groups",
  denied: "denied",
};
type Mark = keyof typeof MARKS;

export function matrix(config: Config, { server, entries }: ServerCatalogue): Html {
  const tools = entries.slice(0, MAX_TOOLS);
  const allGroups = groupsNamed(server, tools);
  const groups = allGroups.slice(0, MAX_GROUPS);
  const rows = tools.map((tool) => ({
    tool,
    cells: [[], ...groups.map((group) => [group])].map((held) => judge(server, tool, held)),
  }));
  const used = new Set(rows.flatMap(({ cells }) => cells.map(({ mark }) => mark)));
  const legend = (Object.keys(MARKS) as Mark[]).filter((mark) => used.has(mark));
  return html`
    <div class="scroll" tabindex="0" role="region" aria-label="Who may use what">
      <table class="matrix">
        <thead>
          <tr>
            <th scope="col">Tool</th>
            <th scope="col"><i>no group</i></th>
            ${groups.map((group) => html`<th scope="col">${clip(group, 40)}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(({ tool, cells }) =>
            html`<tr>${heading(config, server, tool)}${cells.map(cell)}</tr>`
          )}
        </tbody>
      </table>
    </div>
    <p class="legend">${legend.map((mark) =>
      html`<span><span class="mark ${mark}"></span>${MARKS[mark]}</span>`
    )}</p>
    ${leftOut(entries.length, MAX_TOOLS, "tools", "explain")}
    ${leftOut(allGroups.length, MAX_GROUPS, "groups", "explain")}
  `;
}

/** The server's own groups come first. */
function groupsNamed(server: ServerConfig, tools: readonly Entry[]): string[] {
  const named = tools.filter(({ name }) => isInAllowlist(server, name)).flatMap((tool) =>
    conditionsOf(server, tool)
  ).flatMap(({ groups }) => groups ?? []);
  return [...new Set([...server.access.groups, ...named.sort()])];
}

/**
 * Scopes are the client's affair and not the person's, so they are taken as given and shown beside
 * the name.
 */
function judge(
  server: ServerConfig,
  tool: Entry,
  held: readonly string[],
): { mark: Mark; reason: string } {
  const ask = (...groups: string[]): Decision => decide(server, tool, { groups, scopes: "every" });
  const { verdict, reason } = ask(...held);
  if (verdict === "allowed") return { mark: "allowed", reason };
  const helps = server.access.groups.slice(0, MAX_GROUPS).some((other) => {
    return ask(other).verdict !== "allowed" && ask(other, ...held).verdict === "allowed";
  });
  return { mark: helps ? "partly" : "denied", reason };
}

function cell({ mark, reason }: { mark: Mark; reason: string }): Html {
  const title = `${MARKS[mark]}: ${clip(reason, 160)}`;
  return html`
    <td
      title="${title}"><span class="mark ${mark}" role="img" aria-label="${MARKS[
        mark
      ]}"></span></td>
  `;
}

function heading(config: Config, server: ServerConfig, tool: Entry): Html {
  const tag = (text: string, style = ""): Html =>
    html`<span class="tag ${style}">${clip(text)}</span>`;
  const conditions = conditionsOf(server, tool);
  const tags: Content = [
    tool.kind !== "tool" && tag(tool.kind),
    !tool.node && tag("built in"),
    !isInAllowlist(server, tool.name) && tag("not in allow", "refused"),
    tool.hints.destructive && tag("destructive", "failed"),
    conditions.map((condition) => condition.tag && tag(condition.tag, "accent")),
  ];
  const wordy = conditions.filter(({ tag, list }) => !tag && !list);
  const rules = wordy.slice(0, MAX_RULES).map(({ text }) => clip(text, 200));
  if (wordy.length > MAX_RULES) rules.push(`and ${wordy.length - MAX_RULES} more rules`);
  return html`
    <th scope="row">
      <div class="titled">${nodeLink(config, tool.node, tool.name)}${tags}</div>
      <p>${clip(tool.description, 160)}</p>
      ${rules.map((rule) => html`<p class="rule">${rule}</p>`)}
    </th>
  `;
}
