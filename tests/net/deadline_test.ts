import { assertEquals } from "assert";
import { Deadline } from "../../src/net/deadline.ts";
import { TransientMap } from "../../src/net/transient_map.ts";

Deno.test("a deadline passes once, unless it is cancelled, also by one that passes with it", async () => {
  const passed = [];
  new Deadline(0, () => passed.push("cancelled")).cancel();
  new Deadline(0, () => {
    passed.push("first");
    second.cancel();
  });
  const second = new Deadline(0, () => passed.push("second"));
  await new Promise((resolve) => new Deadline(60, resolve));
  assertEquals(passed, ["first"]);
});

Deno.test("a transient map can be emptied while its values are gone through", () => {
  const map = new TransientMap();
  for (const key of "abc") map.set(key, key);
  map.delete("b");
  map.delete("unknown");
  assertEquals([map.get("a"), map.get("b"), map.values()], ["a", undefined, ["a", "c"]]);
  for (const key of map.values()) map.delete(key);
  assertEquals(map.values(), []);
});
