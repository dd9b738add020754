import { assertEquals, assertMatch } from "assert";
import { CallSlots } from "../../src/calls/call_slots.ts";

Deno.test("each frozen backend leaves room for the next", () => {
  const slots = new CallSlots();
  const limits = { callsPerCaller: 100, callsInFlight: 16 };
  const to = (key) => ({ caller: "ada", backend: { key, noun: "MCP server" } });
  const fill = (key) => {
    let taken = 0;
    while (slots.take(to(key), limits) === undefined) taken++;
    return taken;
  };
  assertEquals(["a", "b", "c"].map(fill), [8, 4, 2]);
  assertMatch(slots.take(to("c"), limits), /one MCP server may have 2, half of what the others/);
  assertEquals(slots.total, 14);

  for (let call = 0; call < 8; call++) slots.release(to("a"));
  assertEquals(fill("b"), 3);
});
