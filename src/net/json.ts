// Parses, measures and repairs JSON values.

import { Buffer } from "node:buffer";

/** How deep the JSON of a request may nest. */
export const MAX_JSON_DEPTH = 64;

/** Undefined where the text is not JSON, which no JSON text parses to. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function nestsTooDeep(value: unknown, depthLeft: number = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (depthLeft === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsTooDeep(item, depthLeft - 1));
  // Unlike Object.values, this makes no list for each of a great many small objects.
  for (const key in value) if (nestsTooDeep(value[key as keyof object], depthLeft - 1)) return true;
  return false;
}

/** Counts lists, objects and what they hold. */
export function countValues(value: unknown): number {
  if (typeof value !== "object" || value === null) return 1;
  return Object.values(value).reduce((count: number, item) => count + countValues(item), 1);
}

/** Which limit JSON text passes first. It is not parsed, because that is what takes the time. */
export function limitPassed(text: string, maxValues: number): "values" | "depth" | undefined {
  const marks = /[",\]}]|[[{](\s*[\]}])?/g;
  const endOfString = /["\\]/g;
  let count = 1;
  let depth = 0;
  for (let mark; (mark = marks.exec(text));) {
    const sign = mark[0][0];
    if (sign === '"') {
      endOfString.lastIndex = marks.lastIndex;
      while (endOfString.test(text) && text[endOfString.lastIndex - 1] !== '"') {
        endOfString.lastIndex++;
      }
      // A string with no end is not JSON, which the parser will say.
      if (endOfString.lastIndex === 0) return undefined;
      marks.lastIndex = endOfString.lastIndex;
    } else if (sign === "]" || sign === "}") {
      if (--depth < 0) return undefined;
    } else {
      const isEmpty = mark[1] !== undefined;
      if (sign !== "," && depth === MAX_JSON_DEPTH) return "depth";
      if (!isEmpty && ++count > maxValues) return "values";
      if (sign !== "," && !isEmpty) depth++;
    }
  }
  return undefined;
}

/** About how many bytes the value takes as JSON. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return Buffer.byteLength(value) + 3;
  if (typeof value !== "object" || value === null) return 5;
  if (Array.isArray(value)) return value.reduce((size: number, item) => size + sizeOf(item), 3);
  let size = 3;
  for (const [key, item] of Object.entries(value)) size += key.length + 3 + sizeOf(item);
  return size;
}

/**
 * The value with U+FFFD for each half of a surrogate pair. Models' APIs refuse a conversation that
 * holds one, and so every later turn of it.
 */
export function wellFormed<T>(value: T): T {
  return isWellFormed(value) ? value : repaired(value) as T;
}

function isWellFormed(value: unknown): boolean {
  if (typeof value === "string") return value.isWellFormed();
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(isWellFormed);
  return Object.keys(value).every(isWellFormed) && Object.values(value).every(isWellFormed);
}

function repaired(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed();
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(repaired);
  return Object.fromEntries(Object.entries(value).map((entry) => entry.map(repaired)));
}
