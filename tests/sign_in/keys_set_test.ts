// `keys set` changes what a key that is in use may do.

import { assertEquals, assertMatch, assertStringIncludes } from "assert";
import { addKey } from "../../src/auth/accounts/keys.ts";
import { DAY_MS } from "../../src/net/time.ts";
import { Workspace } from "../support/cli.ts";
import { signInKeys, startHousehold } from "../support/household.ts";
import { toolNames } from "../support/mcp.ts";
import { storeTest } from "../support/store.ts";

storeTest("keys set", async (store, t) => {
  await using home = await startHousehold(store);
  using workspace = new Workspace(signInKeys(store.place));
  const access = {
    groups: ["family"],
    tools: null,
    days: null,
    server: home.directory.config.servers[0],
  };
  const token = await addKey(home.directory, "cron", access);
  async function toolsAfter(...options) {
    const { code, stderr } = await workspace.run(["keys", "set", "Cron", ...options]);
    assertEquals(code, 0, stderr);
    await home.settle();
    return await toolNames(home.gateway.mcpUrl(), { token });
  }
  assertEquals(await toolNames(home.gateway.mcpUrl(), { token }), ["echo_tool"]);

  await t.step("narrows its tools, and keeps them through another change", async () => {
    assertEquals(await toolsAfter("--tools", "other"), []);
    assertEquals(await toolsAfter("--groups", "family,ops"), []);
  });

  await t.step("widens them, and gives it an end", async () => {
    assertEquals(await toolsAfter("--any-tool", "--days", "1"), ["echo_tool"]);
    home.skippedMs += 2 * DAY_MS;
    assertEquals(await home.statusOf(token), 401);
  });

  await t.step("takes a group away", async () => {
    assertEquals(await toolsAfter("--groups", "ops", "--days", "forever"), []);
  });

  await t.step("reads names as people type them, and says which open nothing", async () => {
    assertEquals(await toolsAfter("--groups", "ops;Family", "--tools", "Echo_tool"), ["echo_tool"]);
    const cases = [
      ["keys add a --groups famly", /group "famly"\. Did you mean "family"\?.*can use nothing/s],
      [
        "keys add b --groups family --tools echo_tol",
        /no tool "echo_tol"\. Did you mean "echo_tool"/,
      ],
      ["keys add c --groups family --days 30.12", /^The key c .*, until \d{4}-[^\n]*\n$/],
      ["people add ada --groups famly", /Did you mean "family"\?/],
    ];
    for (const [line, said] of cases) {
      assertMatch((await workspace.run(line.split(" "))).stderr, said);
    }
  });

  await t.step("refuses a list of tools that names none", async () => {
    for (const command of [["add", "d", "--groups", "family"], ["set", "cron"]]) {
      const { code, stderr } = await workspace.run(["keys", ...command, "--tools", " ; "]);
      assertEquals([code, stderr], [2, "--tools is empty. Name some, or leave it out.\n"]);
    }
  });

  await t.step("explain blames no provider for a stored group", async () => {
    const { directory } = home;
    await addKey(directory, "odd", { ...access, groups: ["Family"] });
    const { stdout } = await workspace.run(["explain", "--person", "key:odd"]);
    assertStringIncludes(stdout, 'Give them the group "family".');
  });

  await t.step("needs something to change", async () => {
    assertStringIncludes(
      (await workspace.run(["keys", "set", "cron"])).stderr,
      "Say what to change",
    );
    const both = await workspace.run(["keys", "set", "cron", "--read-only", "--read-write"]);
    assertStringIncludes(both.stderr, "Choose one of --read-only and --read-write.");
  });
});
