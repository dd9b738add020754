// Formats text, numbers and times for the console.

import type { Config } from "../config/config.ts";
import type { NodePlace } from "../model.ts";
import { printable } from "../observe/log.ts";
import { type Content, type Html, html } from "../net/html.ts";
import { MAIN } from "../config/node_reds.ts";
import { dayOf } from "../net/time.ts";

/**
 * Someone else's text as one line of bounded length, with invisible and reordering marks spelt out.
 */
export function clip(text: string, length = 80): string {
  const start = printable(text.slice(0, length).replace(/[ \t\r\n]+/g, " "));
  return text.length > length ? `${start}…` : start;
}

export function count(amount: number): string {
  return amount.toLocaleString("en");
}

export function duration(milliseconds: number): string {
  const rounded = (amount: number): number => Number(amount.toPrecision(amount < 100 ? 2 : 3));
  if (milliseconds < 999.5) return `${rounded(milliseconds)} ms`;
  if (milliseconds < 120_000) return `${rounded(milliseconds / 1000)} s`;
  if (milliseconds < 7_200_000) return `${Math.round(milliseconds / 60_000)} min`;
  return `${Math.round(milliseconds / 3_600_000)} h`;
}

/** In UTC, as in the log. */
export function clockTime(time: number): string {
  return new Date(time).toISOString().slice(11, 19);
}

/** The time of day for today, and else the date with it. */
export function timeOf(time: number | null, now: number): Content {
  if (time === null) return "–";
  const stamp = new Date(time).toISOString();
  const text = dayOf(time) === dayOf(now) ? clockTime(time) : stamp.slice(0, 16).replace("T", " ");
  return html`<time datetime="${stamp}" title="${stamp}">${text}</time>`;
}

export function tag(text: string, tone = ""): Html {
  return html`<span class="tag ${tone}">${clip(text, 200)}</span>`;
}

export function tags(texts: readonly string[], none: string): Content {
  if (texts.length === 0) return html`<i>${none}</i>`;
  return html`<span class="tags">${texts.map((text) => [tag(text), " "])}</span>`;
}

export function editorUrl(config: Config, key: string = MAIN): string | undefined {
  const nodeRed = key === MAIN ? config.nodeRed : config.nodeReds[key];
  return nodeRed && `${nodeRed.editorUrl ?? nodeRed.url}/`;
}

/** A name, as a link that selects its node in Node-RED's editor if it has one. */
export function nodeLink(config: Config, node: NodePlace | undefined, name: string): Content {
  const editor = editorUrl(config, node?.nodeRed);
  if (!editor || !node) return html`<span class="name">${clip(name, 120)}</span>`;
  const href = `${editor}#node/${encodeURIComponent(node.id.toWellFormed())}`;
  return html`<a class="name" href="${href}" title="Show this node in Node-RED">${
    clip(name, 120)
  }</a>`;
}
