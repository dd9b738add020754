// Which call a reply belongs to, for any order of calls, withdrawals and sweeps.
import { assert, assertEquals } from "assert";
import * as fc from "fast-check";
import { ReplyKeys } from "../../../src/sources/node_red/nodes/runtime/reply_keys.ts";

const CALL = fc.record({
  nodeId: fc.constantFrom("a", "b"),
  key: fc.constantFrom("a", "b", "c", undefined),
  holdMs: fc.nat(100),
  fate: fc.constantFrom("wanted", "wanted", "ended", "withdrawn"),
  gapMs: fc.nat(40),
});

function couldShareReply(one, other) {
  const isKeyless = one.key === undefined || other.key === undefined;
  return isKeyless ? one.nodeId === other.nodeId : one.key === other.key;
}

Deno.test("calls that could share a reply never overlap, and each that is wanted gets its turn", async () => {
  const holds = (calls) => {
    const keys = new ReplyKeys();
    const sent = [];
    let now = 1;
    let [lapsed, lapsedAt] = [[], 0];
    function sweepAfter(ms) {
      // Twice, as two nodes may have found the same claims.
      keys.release(lapsed, lapsedAt);
      keys.release(lapsed, lapsedAt);
      lapsed = keys.lapsed(lapsedAt = now += ms);
      for (const claim of sent.filter(({ until }) => until > now)) {
        assert(keys.holder(claim.nodeId, claim.key) === claim);
      }
    }
    const claims = calls.map(({ nodeId, key, holdMs, fate, gapMs }, order) => {
      const claim = { nodeId, key, fate, order, until: 0 };
      claim.take = () => {
        assert(!claim.isWithdrawn);
        if (fate === "ended") return false;
        for (const other of sent.filter((other) => couldShareReply(claim, other))) {
          assert(other.until <= now && other.order < order);
        }
        claim.until = now + holdMs;
        return sent.push(claim) > 0;
      };
      assert(keys.add(claim));
      claim.isWithdrawn = fate === "withdrawn";
      if (claim.isWithdrawn) keys.withdraw(claim);
      sweepAfter(gapMs);
      return claim;
    });
    for (let count = 0; count < 2 * calls.length + 2; count++) sweepAfter(100);
    assertEquals(claims.filter((claim) => claim.fate === "wanted" && !sent.includes(claim)), []);
    assertEquals(keys.size, 0);
  };
  await fc.assert(fc.property(fc.array(CALL, { maxLength: 30, size: "max" }), holds), {
    seed: 1,
    numRuns: 300,
  });
});

Deno.test("1,000 calls may wait for a key, and one whose key is free is never turned away", () => {
  const keys = new ReplyKeys();
  const add = (key) => keys.add({ nodeId: "a", key, until: Infinity, take: () => true });
  for (let count = 0; count <= 1_000; count++) assert(add("busy"));
  assertEquals([add("busy"), add("free")], [false, true]);
});
