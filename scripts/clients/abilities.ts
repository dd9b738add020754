// The columns of the table. Each is judged by what the client told its model.

import { assertEquals, assertStringIncludes } from "assert";
import type { JsonObject } from "../../src/model.ts";
import type { Rig } from "./rig.ts";
import type { User } from "./user.ts";

export interface Ability {
  title: string;
  /** Once, before any client is tried. */
  prepare?(rig: Rig): Promise<void>;
  /** Throws if the client lacks it. */
  check(user: User, rig: Rig): Promise<void>;
}

async function callOnce(user: User, tool: string, args: JsonObject = {}): Promise<string> {
  const results = await user.converse(({ length }) => length === 0 ? { tool, args } : undefined);
  return results[0] ?? "The model got no result.";
}

async function callsAsItsPerson(user: User): Promise<void> {
  assertStringIncludes(await callOnce(user, "whoami"), `You are ${user.name}.`);
  assertEquals(user.opened.length, 1, "The client opened a browser again.");
}

export const ABILITIES: readonly Ability[] = [{
  title: "Signs in",
  async check(user, rig) {
    await user.signIn();
    assertEquals(await rig.grantsOf(user.name), 1);
  },
}, {
  title: "Lists",
  async check(user) {
    await user.converse(() => undefined);
    assertEquals(user.model.tools.sort(), ["open_door", "whoami"]);
  },
}, {
  title: "Calls",
  check: callsAsItsPerson,
}, {
  title: "Is refused",
  async check(user) {
    assertStringIncludes(await callOnce(user, "open_door", { door: "vault" }), "Access denied");
  },
}, {
  title: "Expiry and restart",
  prepare: (rig) => rig.expireTokensAndRestart(),
  check(user) {
    user.letAnHourPass();
    return callsAsItsPerson(user);
  },
}];
