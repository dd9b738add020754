// What a person, or one of their apps, may use on one server, as the gates decide it now.

import { decide } from "../access/decide.ts";
import { OPERATOR } from "../auth/server/errors.ts";
import type { Entry } from "../catalogue/entry.ts";
import type { ServerConfig } from "../config/config.ts";
import { type Caller, KINDS } from "../model.ts";
import { type Content, type Html, html } from "../web/html.ts";
import { tag } from "../web/parts.ts";
import type { PortalContext } from "./context.ts";

const SHOWN_AT_FIRST = 6;
const MAX_DESCRIPTION_LENGTH = 120;

/** Undefined while the tools are not known yet. */
export function toolsOf(
  { toolbox }: PortalContext,
  { key }: ServerConfig,
  caller: Caller,
): Entry[] | undefined {
  const offered = toolbox.catalogue.current.servers.get(key);
  if (!offered?.loaded) return undefined;
  // Not a constant, because the first collator loads megabytes of locale data.
  const byTitle = new Intl.Collator("en", { numeric: true });
  return offered.entries
    .filter((entry) => decide(offered.server, entry, caller).verdict === "allowed")
    .sort((a, b) =>
      KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || byTitle.compare(titleOf(a), titleOf(b))
    );
}

export function titleOf({ title, name }: Entry): string {
  return title || name;
}

export function toolList(tools: readonly Entry[] | undefined): Html {
  if (!tools) return html`<p class="quiet">The tools cannot be listed right now.</p>`;
  if (tools.length === 0) {
    return html`<p class="quiet">You have no tools here yet. Ask ${OPERATOR} for access.</p>`;
  }
  const items = tools.map((tool) => html`<li>${toolText(tool)}</li>`);
  const [first, rest] = [items.slice(0, SHOWN_AT_FIRST), items.slice(SHOWN_AT_FIRST)];
  const more = html`
    <details>
      <summary>${rest.length} more</summary>
      <ul class="tools">${rest}</ul>
    </details>
  `;
  return html`<ul class="tools">${first}</ul>${rest.length > 0 && more}`;
}

/** Its title, and the first sentence of its description. */
export function toolText(tool: Entry): Content {
  const [sentence = ""] = tool.description.trim().split(/(?<=\.)\s|\n/, 1);
  const isLong = sentence.length > MAX_DESCRIPTION_LENGTH;
  const summary = isLong
    ? `${sentence.slice(0, MAX_DESCRIPTION_LENGTH).toWellFormed()}…`
    : sentence;
  return html`
    <b><bdi>${titleOf(tool)}</bdi></b> ${tool.kind !== "tool" && tag(tool.kind)}
    <span class="quiet summary">${summary}</span>
  `;
}
