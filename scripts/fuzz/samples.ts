/** A schema that uses much of JSON Schema, with rules on it and arguments that pass both. */

export const SCHEMA = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: {
    room: { type: "string", enum: ["hall", "shed"], description: "Where" },
    guests: { type: "integer", minimum: 1, default: 2 },
    code: { type: "string", pattern: "^[a-z]+$", maxLength: 20 },
    day: { anyOf: [{ type: "string", format: "date" }, { type: "null" }] },
    tags: { type: "array", items: { type: "string" }, uniqueItems: true },
    tree: { $ref: "#/$defs/node" },
  },
  required: ["room"],
  $defs: {
    node: {
      type: "object",
      properties: { children: { type: "array", items: { $ref: "#/$defs/node" } } },
    },
  },
};

export const RULES = [
  { argument: "room", notIn: ["hall"], groups: ["ops"] },
  { argument: "tags", in: ["secret"] },
];

export const ARGUMENTS = {
  room: "hall",
  code: "abc",
  day: "2026-02-28",
  tags: ["a", "b"],
  tree: { children: [{}] },
};
