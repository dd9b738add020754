// Pieces that several pages share: fields, paging, and the choice of a server.

import type { ServerCatalogue } from "../catalogue/server_catalogue.ts";
import { HttpError } from "../http/http_error.ts";
import { type Content, type Html, html } from "../net/html.ts";
import { linkHere, type PageContext, parameter } from "./context.ts";
import { clip, count } from "./format.ts";

const MAX_SUGGESTIONS = 500;

export interface FieldOptions {
  value?: string | null | undefined;
  type?: "text" | "search" | "date";
  placeholder?: string;
  required?: boolean;
  /** The id of a list from `suggestions`. */
  list?: string;
}

export function field(label: string, name: string, options: FieldOptions = {}): Html {
  const { value, type = "text", placeholder = "", required, list } = options;
  const input = html`
    <input type="${type}" name="${name}" value="${value ?? ""}"
      placeholder="${placeholder}" autocomplete="off" autocapitalize="none" spellcheck="false"
      ${list && html`list="${list}"`} ${required && "required"}>
  `;
  return html`<label><span>${label}</span>${input}</label>`;
}

/** `choices` are pairs of a value and its label. */
export function choice(
  label: string,
  name: string,
  choices: readonly (readonly [string, string])[],
  chosen: string | null = "",
): Html {
  const isKnown = !chosen || choices.some(([value]) => value === chosen);
  const options = [...choices, ...isKnown ? [] : [[chosen, chosen]]].map(([value, text = ""]) =>
    html`<option value="${value}" ${value === chosen && "selected"}>${clip(text)}</option>`
  );
  return html`<label><span>${label}</span><select name="${name}">${options}</select></label>`;
}

export function hidden(values: Readonly<Record<string, string | undefined>>): Content {
  return Object.entries(values).map(([name, value]) =>
    value !== undefined && html`<input type="hidden" name="${name}" value="${value}">`
  );
}

export function suggestions(id: string, values: Iterable<string>): Html {
  const options = [...new Set(values)].slice(0, MAX_SUGGESTIONS)
    .map((value) => html`<option value="${value}"></option>`);
  return html`<datalist id="${id}">${options}</datalist>`;
}

/** Keeps `?live` through a filter's form. */
export function keepLive({ url }: PageContext): Content {
  return hidden({ live: url.searchParams.has("live") ? "1" : undefined });
}

export function notice(text: Content, tone: "answered" | "failed"): Html {
  const role = tone === "failed" ? "alert" : "status";
  return html`<p class="notice ${tone}" role="${role}">${text}</p>`;
}

/** One page of `items`, and the links to the others. `name` is its parameter in the address. */
export function paged<T>(
  context: PageContext,
  items: readonly T[],
  size: number,
  name = "page",
): { shown: T[]; links: Content } {
  const last = Math.max(1, Math.ceil(items.length / size));
  const page = Math.min(last, Math.max(1, Math.floor(Number(parameter(context, name))) || 1));
  const start = (page - 1) * size;
  const shown = items.slice(start, start + size);
  const link = (to: number, text: string): Content =>
    to >= 1 && to <= last && html`<a href="${linkHere(context, { [name]: to })}">${text}</a>`;
  const range = `${count(start + 1)} to ${count(start + shown.length)} of ${count(items.length)}`;
  const links = last > 1 && html`
    <p class="paging">${link(page - 1, "Previous")} <span>${range}</span> ${link(
      page + 1,
      "Next",
    )}</p>
  `;
  return { shown, links };
}

/** The one that `?server=` names, or the first. */
export function chosenServer(context: PageContext): ServerCatalogue {
  const { servers } = context.services.toolbox.catalogue.current;
  const key = parameter(context, "server") || context.config.servers[0]!.key;
  const offered = servers.get(key);
  if (offered) return offered;
  const message = `There is no server "${clip(key)}". The servers are ${
    [...servers.keys()].join(", ")
  }.`;
  throw new HttpError(404, "not_found", message);
}

export function serverTabs(context: PageContext, { server }: ServerCatalogue): Content {
  const { servers } = context.config;
  const tabs = servers.map(({ key, name }) => {
    const href = linkHere(context, { server: key, page: undefined });
    const current = key === server.key ? "true" : "false";
    return html`<a href="${href}" aria-current="${current}">${clip(name)}</a>`;
  });
  return servers.length > 1 && html`<nav class="tabs" aria-label="Servers">${tabs}</nav>`;
}
