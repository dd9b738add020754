// Shows a call's arguments so that no value can hide, or pass for another.

import { isJsonObject, type JsonObject } from "../model.ts";
import { propertyOf } from "../schema/shape.ts";
import { clip } from "./format.ts";
import { type Content, type Html, html } from "./html.ts";

/**
 * What cannot be seen, or changes how its neighbours look: controls, blanks other than one space
 * between words, and accents piled on one letter.
 */
const UNSEEN =
  /(?:[\p{C}\p{Default_Ignorable_Code_Point}\u2800]|[^\P{Z} ]|(?<=^| ) | (?= |$)|(?<=^|\p{M}{2})\p{M})+/u;
/** An emoji is matched first, because it may hold unseen characters, such as joiners. */
const EMOJI_OR_UNSEEN = `(?=\\p{Emoji})\\p{RGI_Emoji}|(${UNSEEN.source})`;
/** Built at its first use: it lists every emoji, which would slow down each start. */
let emojiOrUnseen: RegExp | undefined;
/** Such as μg, kΩ and ΔT, whose Greek letters pass for no Latin one. */
const UNIT = /^(μ[A-Za-z]{1,3}|[kmMG]?[\u03A9\u2126]m?|Δ[A-Za-z])$/u;
const NAMED: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t", " ": "␣" };
const LOOKALIKE_SCRIPTS = ["Latin", "Cyrillic", "Greek", "Armenian", "Cherokee"]
  .map((script) => new RegExp(`\\p{Script=${script}}`, "u"));

/**
 * The style sheet must keep `.value` monospaced, and wrap it without cutting it off. With a
 * `schema`, each argument also has its title and description.
 */
export function exactArguments(args: JsonObject, schema?: JsonObject): Html {
  const entries = Object.entries(args);
  if (entries.length === 0) return html`<p class="quiet">It has no arguments.</p>`;
  return rows(entries, schema);
}

/** What a schema says of its value for people, each as one line. */
export function labelsOf(schema: unknown): Record<"title" | "description", string | undefined> {
  const read = (keyword: string, length: number): string | undefined => {
    const text = isJsonObject(schema) && schema[keyword];
    return typeof text === "string" && text.trim() ? clip(text.trim(), length) : undefined;
  };
  return { title: read("title", 80), description: read("description", 200) };
}

/** Each value stands alone, so that right-to-left text in one cannot move another. */
function rows(entries: readonly (readonly [string, unknown])[], schema?: unknown): Html {
  const row = ([name, value]: readonly [string, unknown]): Html => {
    const property = propertyOf(schema, name);
    const { title, description } = labelsOf(property);
    // The name stays, or an argument that is named like another's title could pass for it.
    const label = title ? html`<b>${title}</b> <small>${exactText(name)}</small>` : exactText(name);
    return html`
      <dt>${label}${description && html`<p>${description}</p>`}</dt>
      <dd>${exactValue(value, property)}</dd>
    `;
  };
  return html`<dl class="arguments">${entries.map(row)}</dl>`;
}

function exactValue(value: unknown, schema: unknown): Html {
  const entries = Array.isArray(value)
    ? value.map((item, index) => [`[${index}]`, item] as const)
    : Object.entries(isJsonObject(value) ? value : {});
  if (entries.length > 0) return rows(entries, schema);
  // The quotes tell the text "5" from the number.
  const shown = typeof value === "string" ? exactText(value, '"') : JSON.stringify(value);
  return html`<span class="value">${shown}</span>`;
}

/** An escape is marked, so it is never taken for the same characters typed out. */
export function exactText(text: string, quote = ""): Html {
  const parts: Content[] = [];
  let shownUntil = 0;
  emojiOrUnseen ??= new RegExp(EMOJI_OR_UNSEEN, "gv");
  for (const { 1: unseen, index } of text.matchAll(emojiOrUnseen)) {
    if (!unseen) continue;
    parts.push(
      text.slice(shownUntil, index),
      html`<mark>${[...unseen].map(escape).join("")}</mark>`,
    );
    shownUntil = index + unseen.length;
  }
  parts.push(text.slice(shownUntil));
  const warning = mixesAlphabets(text) && html`<mark>mixes alphabets</mark>`;
  return html`${quote}<bdi dir="ltr">${parts}</bdi>${quote}${warning}`;
}

function escape(character: string): string {
  return NAMED[character] ?? `\\u{${character.codePointAt(0)!.toString(16).toUpperCase()}}`;
}

function mixesAlphabets(text: string): boolean {
  return text.split(/[^\p{L}\p{M}]+/u).some((word) =>
    LOOKALIKE_SCRIPTS.filter((script) => script.test(word)).length > 1 && !UNIT.test(word)
  );
}
