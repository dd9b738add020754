import { assertEquals } from "assert";
import * as fc from "fast-check";
import { countValues, limitPassed } from "../../src/net/json.ts";

Deno.test("counting the values of JSON text gives what counting the parsed value gives", async () => {
  const awkward = fc.array(fc.string({ unit: fc.constantFrom(...'"\\,[]{} a') }));
  await fc.assert(
    fc.property(fc.jsonValue(), awkward, fc.constantFrom(0, 2), (value, texts, indent) => {
      const text = JSON.stringify([value, texts, {}], null, indent).replaceAll("{}", "{ }");
      const count = countValues(JSON.parse(text));
      assertEquals([limitPassed(text, count), limitPassed(text, count - 1)], [undefined, "values"]);
    }),
    { seed: 1, numRuns: 500 },
  );
  assertEquals(limitPassed('["no end,,,,,,,,\\', 2), undefined);
  const nested = (depth) => `[[1],${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}]`;
  assertEquals([64, 65].map((depth) => limitPassed(nested(depth), 1000)), [undefined, "depth"]);
});
