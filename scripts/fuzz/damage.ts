/**
 * Random input rarely gets past the first check, so each input is a good one with a few things
 * changed.
 */
import * as fc from "fast-check";
import { isJsonObject } from "../../src/model.ts";

/** JSON that no JavaScript value is written as. `toJson` puts it in where a string names it. */
const RAW = ["1e999", "-1e999", "-0", "9007199254740993", "[".repeat(70) + "]".repeat(70)];

// deno-fmt-ignore
const WORDS = [
  "", " ", "__proto__", "constructor", "prototype", "toString", "valueOf", "toJSON", "length", "then", "true", "null",
  "0", "-1", "NaN", "1e999", "\0", "\r\n", "\ud800", "\ufeff", "\u202e", "é𝒳", "%", "%zz", "%00", "..", "../..", ".",
  "/", "\\", "*", ",", ":", '"', "{", "}", "{}", "[]", "(", "[", "#", "$", "${", "http://", "https://[", "x".repeat(3000),
];
// deno-fmt-ignore
const OTHERS: unknown[] = [
  null, true, false, 0, -1, 0.5, 2 ** 31, 2 ** 53, 1e308, [], {}, [[]], [null], [{}], [""],
  // Neither can be turned into text, as String() and templates try to.
  { toString: null, valueOf: null }, [{ toString: 0 }],
  ...RAW.map((_, index) => `raw#${index}`),
];

export function toJson(value: unknown): string {
  return JSON.stringify(value ?? null).replace(/"raw#(\d)"/g, (text, index) => RAW[index] ?? text);
}

/** `words` are those that mean something to the code under test. */
export function awkwardText(words: readonly string[] = []): fc.Arbitrary<string> {
  const meaningful = words.length > 0 ? [{ weight: 4, arbitrary: fc.constantFrom(...words) }] : [];
  return fc.oneof(
    ...meaningful,
    { weight: 4, arbitrary: fc.constantFrom(...WORDS) },
    { weight: 1, arbitrary: fc.string({ unit: "binary", maxLength: 12 }) },
  );
}

export function awkwardValue(words: readonly string[] = []): fc.Arbitrary<unknown> {
  const simple = fc.oneof(awkwardText(words), fc.constantFrom(...OTHERS));
  return fc.oneof(
    { weight: 6, arbitrary: simple },
    fc.array(simple, { maxLength: 3 }),
    fc.dictionary(awkwardText(words), simple, { maxKeys: 3 }),
    fc.jsonValue({ maxDepth: 2 }),
  );
}

const ACTIONS = ["replace", "remove", "add", "rename", "wrap", "copy", "splice"] as const;
const position = fc.nat();

/**
 * One of `originals` with up to `maxEdits` of its parts replaced, removed, added to, renamed,
 * wrapped or copied.
 */
export function damaged(
  originals: readonly unknown[],
  words: readonly string[],
  maxEdits = 3,
): fc.Arbitrary<unknown> {
  const edit = fc.record({
    action: fc.constantFrom(...ACTIONS),
    at: position,
    from: position,
    text: awkwardText(words),
    value: awkwardValue(words),
  });
  return fc.tuple(fc.constantFrom(...originals), fc.array(edit, { maxLength: maxEdits })).map(
    ([original, edits]) => {
      const root = [structuredClone(original)];
      for (const { action, at, from, text, value } of edits) {
        const places = placesIn(root);
        if (places.length === 0) break;
        const [parent, key] = places[at % places.length]!;
        const [otherParent, otherKey] = places[from % places.length]!;
        const old: unknown = Reflect.get(parent, key);
        if (action === "remove" && Array.isArray(parent)) parent.splice(Number(key), 1);
        else if (action === "remove") Reflect.deleteProperty(parent, key);
        else if (action === "wrap") set(parent, key, [old]);
        else if (action === "copy") {
          set(parent, key, structuredClone(Reflect.get(otherParent, otherKey)));
        } else if (action === "add" && isJsonObject(old)) set(old, text, structuredClone(value));
        else if (action === "add" && Array.isArray(old)) old.push(structuredClone(value));
        else if (action === "splice" && typeof old === "string") {
          set(parent, key, splice(old, from, at % 3, text));
        } else if (action === "rename" && !Array.isArray(parent)) {
          Reflect.deleteProperty(parent, key);
          set(parent, text, old);
        } else set(parent, key, structuredClone(value));
      }
      return root[0];
    },
  );
}

/** The text as it is three times in four, and otherwise with a piece of it replaced. */
export function sometimesTorn(
  texts: fc.Arbitrary<string>,
  words: readonly string[] = [],
): fc.Arbitrary<string> {
  const tear = fc.tuple(position, fc.constantFrom(0, 1, 5, Infinity), awkwardText(words));
  const tears = fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, tear);
  return fc.tuple(texts, tears).map(([text, tear]) => tear ? splice(text, ...tear) : text);
}

/** As much of the text as an HTTP header can carry. */
export function headerText(text: string): string {
  return text.replace(/[^\t\x20-\x7e\x80-\xff]/g, "\xff");
}

function splice(text: string, at: number, removed: number, added: string): string {
  const start = at % (text.length + 1);
  return text.slice(0, start) + added + text.slice(start + removed);
}

function placesIn(value: unknown): [object, string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap((
    [key, item],
  ): [object, string][] => [[value, key], ...placesIn(item)]);
}

/** As `JSON.parse` does it, so that `__proto__` is a key like any other. */
function set(parent: object, key: string, value: unknown): void {
  Object.defineProperty(parent, key, {
    value,
    enumerable: true,
    writable: true,
    configurable: true,
  });
}
