import { assert, assertEquals } from "assert";
import * as fc from "fast-check";
import { readGroups, readScopes } from "../../src/access/claims.ts";
import { decide, decideCall } from "../../src/access/decide.ts";
import { admit } from "../../src/calls/admission.ts";
import { catalogueOf } from "../support/catalogue.ts";
import { tool } from "../support/flows.ts";

const SEEDED = { seed: 20261225, numRuns: 500 };
const NO_ACCESS = { groups: [], defaultGroups: [], scopes: [], stepUp: false };

Deno.test("groups come from one claim, and only from strings", () => {
  const groups = (claims, claim = "groups", claimKeys = false) =>
    readGroups(claims, { claim, claimKeys });
  assertEquals(groups({ groups: ["a", 1, null, ["b"], { c: 1 }, "d"] }), ["a", "d"]);
  assertEquals(groups({ groups: "a b,c" }), ["a b,c"]);
  assertEquals(groups({ realm: { roles: ["a"] } }, "realm.roles"), ["a"]);
  assertEquals(groups({ "realm.roles": ["literal"], realm: { roles: ["a"] } }, "realm.roles"), [
    "literal",
  ]);
  assertEquals(groups({ "https://example.com/roles": ["a"] }, "https://example.com/roles"), ["a"]);
  assertEquals([groups({ groups: { a: 1 } }), groups({ groups: { a: 1 } }, "groups", true)], [[], [
    "a",
  ]]);
  assertEquals([groups({}), groups({ groups: true }), groups({}, "constructor.name")], [
    [],
    [],
    [],
  ]);
});

Deno.test("scopes come from scope, else scp", () => {
  assertEquals(readScopes({ scope: "a  b", scp: "c" }), ["a", "b"]);
  assertEquals([readScopes({ scp: "c d" }), readScopes({ scp: ["c", 1] }), readScopes({})], [
    ["c", "d"],
    ["c"],
    [],
  ]);
});

Deno.test("a caller is allowed exactly when every list that is not empty is met", async () => {
  const names = fc.subarray(["a", "A", "ab", "b", "a b", "*"]);
  const gated = fc.record({ groups: names, scopes: names });
  const access = fc.record({
    groups: names,
    defaultGroups: names,
    scopes: names,
    stepUp: fc.boolean(),
  });
  const allow = fc.constantFrom(undefined, [], ["t"], ["T"], ["x", "t"]);
  await fc.assert(
    fc.property(access, allow, gated, gated, (access, allow, tool, caller) => {
      const met = (list, held) =>
        list.length === 0 || new Set(list).intersection(new Set(held)).size > 0;
      const exists = allow?.includes("t") ?? true;
      const groupsMet = met(access.groups, caller.groups) &&
        met(tool.groups.length > 0 ? tool.groups : access.defaultGroups, caller.groups);
      const scopesMet = met(access.scopes, caller.scopes) && met(tool.scopes, caller.scopes);

      const decision = decide({ access, allow }, { name: "t", ...tool }, caller);
      assertEquals(decision.verdict === "allowed", exists && groupsMet && scopesMet);
      assertEquals(decision.listed, exists && groupsMet && (scopesMet || access.stepUp));
      const trusted = decide({ access, allow }, { name: "t", ...tool }, {
        ...caller,
        scopes: "every",
      });
      assertEquals(trusted.verdict === "allowed", exists && groupsMet);
    }),
    { ...SEEDED, numRuns: 3000 },
  );
});

Deno.test("a refusal names the list that decided", () => {
  const server = {
    access: { ...NO_ACCESS, groups: ["staff"], defaultGroups: ["admin"] },
    allow: undefined,
  };
  const reason = (groups, held) =>
    decide(server, { name: "t", groups, scopes: [] }, { groups: held, scopes: [] }).reason;
  assertEquals(reason([], []), "it needs one of the server groups [staff]");
  assertEquals(reason([], ["staff"]), "it needs one of the default groups [admin]");
  assertEquals(reason(["a", "b"], ["staff", "admin"]), "it needs one of the tool groups [a, b]");
});

Deno.test("rules judge each item, and an absent or empty argument triggers them", () => {
  const passes = (rule, value, groups = [], claims = { sub: "me" }) => {
    const args = value === undefined ? {} : { x: value };
    const rules = [{ argument: "x", groups: ["ops"], ...rule }];
    return decideCall({ rules, approvers: [] }, { groups, claims }, args).refusal === undefined;
  };
  const rules = [[{ notIn: ["web"] }, "web", "db"], [{ in: ["db"] }, "web", "db"], [
    { equalsClaim: "sub" },
    "me",
    "you",
  ]];
  for (const [rule, safe, guarded] of rules) {
    for (const value of [safe, [safe, safe]]) assert(passes(rule, value));
    for (
      const value of [guarded, [safe, guarded], undefined, null, "", " ", [], [""], [[safe]], {
        a: safe,
      }]
    ) {
      assertEquals(
        [passes(rule, value), passes(rule, value, ["ops"])],
        [false, true],
        JSON.stringify([rule, value]),
      );
    }
  }
  for (const claims of [{}, { email: "" }, { email: ["me"] }, { email: null }]) {
    assertEquals(
      passes({ equalsClaim: "email" }, "me", ["ops"], claims),
      false,
      "a missing claim denies everyone",
    );
  }
});

/** What the flow would get for `container`, or undefined if the call is refused. */
function admitter(rule, property) {
  const schema = { type: "object", properties: { container: property } };
  const catalogue = catalogueOf([
    tool("t", { schema, rules: [{ argument: "container", groups: ["ops"], ...rule }] }),
  ]);
  assertEquals(catalogue.problems, []);
  return (args, groups = []) => {
    const caller = { sub: "me", groups, scopes: [], claims: { sub: "me" } };
    return admit(catalogue, { server: "home", kind: "tool", name: "t", caller, arguments: args })
      .args;
  };
}

const TEXT = { type: "string" };
const SHAPES = [
  TEXT,
  { ...TEXT, default: "db" },
  { type: ["string", "null"] },
  { type: "array", items: TEXT },
  { type: "array", items: TEXT, default: ["db"] },
  { anyOf: [TEXT, { type: "array", items: TEXT }] },
];

/** Ways to write a word that some service would still read as that word. */
const spellingOf = (word) =>
  fc.tuple(
    fc.constantFrom("", " ", "\t", "\u00a0", "\ufeff"),
    ...[...word].map((letter) =>
      fc.constantFrom(
        letter,
        letter.toUpperCase(),
        String.fromCodePoint(letter.codePointAt(0) + 0xfee0),
        `${letter}\u200b`,
      )
    ),
    fc.constantFrom("", " ", "\n", "\0"),
  ).map((parts) => parts.join(""));

/** A value as a client might wrap it. */
const wrapped = (value) =>
  fc.tuple(value, fc.integer({ min: 0, max: 5 })).map(([v, way]) =>
    [v, [v], ["web", v], JSON.stringify([v]), JSON.stringify(["web", v]), [[v]]][way]
  );

Deno.test("no spelling of a guarded value, or of its argument, gets round an `in` rule", async () => {
  for (const shape of SHAPES) {
    const admitted = admitter({ in: ["db"] }, shape);
    const asked = (value) => shape.type === "array" ? [value] : value;
    assert(admitted({ container: asked("web") }) && admitted({ container: asked("db") }, ["ops"]));
    await fc.assert(
      fc.property(wrapped(spellingOf("db")), spellingOf("container"), (value, key) => {
        for (const sent of [{ [key]: value }, { container: asked("web"), [key]: value }]) {
          // Where the schema takes text, JSON inside it stays text, and names no container.
          const args = admitted(sent);
          assert(
            args === undefined ||
              (key === "container" && args.container === value && value.startsWith("[")),
          );
        }
      }),
      SEEDED,
    );
    for (const sent of [{}, { container: null }, undefined]) {
      assertEquals(admitted(sent), undefined);
    }
  }
  const byNumber = admitter({ in: [7] }, { type: ["number", "string"] });
  for (const container of [7, "7", "07", "7.0", "0x7", " 7", "７"]) {
    assertEquals(byNumber({ container }), undefined);
  }
  assert(byNumber({ container: 8 }));
});

Deno.test("whatever is sent, a flow behind `notIn` or `equalsClaim` gets only the exact value", async () => {
  const anything = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    wrapped(fc.oneof(fc.constant("me"), spellingOf("me"))),
  );
  for (const rule of [{ notIn: ["me"] }, { equalsClaim: "sub" }]) {
    for (const shape of SHAPES) {
      const admitted = admitter(rule, shape);
      let passed = 0;
      await fc.assert(
        fc.property(anything, (container) => {
          const args = admitted({ container });
          if (args) passed++;
          if (args) assertEquals([args.container].flat(), ["me"]);
        }),
        SEEDED,
      );
      assert(passed > 0);
    }
  }
});

Deno.test("a megabyte of combining marks is judged like any other spelling", () => {
  const marks = "\u0301".repeat(250_000) + "\u0316".repeat(250_000);
  const admitted = admitter({ in: ["db"] }, TEXT);
  assertEquals(admitted({ container: `db${marks}` }), undefined);
  assert(admitted({ container: `web${marks}` }));
});
