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
  return depthLeft === 0 || Object.values(value).some((item) => nestsTooDeep(item, depthLeft - 1));
}
