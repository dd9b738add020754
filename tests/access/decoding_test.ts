import { assert, assertEquals } from "assert";
import * as fc from "fast-check";
import { admit } from "../../src/calls/admission.ts";
import { catalogueOf } from "../support/catalogue.ts";
import { tool } from "../support/flows.ts";

const caller = { sub: "kid", groups: [], scopes: [], claims: { own: 1 } };
const VALUES = [0, 1, 5, true, false];
const SCHEMAS = [
  { type: "integer" },
  { type: "number", default: 5 },
  { type: "boolean" },
  { type: "boolean", default: true },
  { type: ["integer", "boolean", "null"] },
  { type: "array", items: { type: "integer" } },
];
const spellings = (
  value,
) => [
  value,
  `${value}`,
  ` ${value}\n`,
  `${value}.0`,
  `${value}e0`,
  `[${value}]`,
  [`${value}`],
  `["${value}"]`,
];

Deno.test("no spelling of an argument gets a value past a rule", async () => {
  const listed = fc.subarray(VALUES, { minLength: 1 });
  const tests = fc.oneof(
    fc.record({ in: listed }),
    fc.record({ notIn: listed }),
    fc.constant({ equalsClaim: "own" }),
  );
  const sent = [...VALUES.flatMap(spellings), "", "null", "[]", "-0", null];
  const seen = { admitted: 0, stopped: 0 };
  await fc.assert(
    fc.property(fc.constantFrom(...SCHEMAS), tests, (x, test) => {
      const catalogue = catalogueOf([
        tool("t", { schema: { x }, rules: [{ argument: "x", ...test }] }),
      ]);
      const call = (args) =>
        admit(catalogue, { server: "home", kind: "tool", name: "t", caller, arguments: args });
      const isSafe = (value) =>
        test.in ? !test.in.includes(value) : (test.notIn ?? [1]).includes(value);
      for (const value of sent) {
        const { args, refusal } = call({ x: value });
        if (refusal?.outcome === "rule") seen.stopped++;
        if (refusal) continue;
        seen.admitted++;
        const items = [args.x].flat();
        assert(
          items.length > 0 && items.every((item) => VALUES.includes(item) && isSafe(item)),
          JSON.stringify({ value, args }),
        );
        assertEquals(call(args).args, args);
      }
    }),
    { seed: 20261226, numRuns: 80 },
  );
  assert(seen.admitted > 100 && seen.stopped > 100, JSON.stringify(seen));
});
