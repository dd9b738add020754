import { assertEquals, assertMatch } from "assert";
import { Workspace } from "../support/cli.ts";
import { Child, ROOT } from "../support/process.ts";

const UNIT = Deno.readTextFileSync(`${ROOT}examples/deploy/systemd/flowgate.service`);

/** `verify` wants the program to exist, so the unit is saved with Deno's path in its place. */
async function analyze(unit, ...args) {
  using workspace = new Workspace();
  workspace.write("flowgate.service", unit.replaceAll("/usr/local/bin/flowgate", Deno.execPath()));
  const child = new Child(["systemd-analyze", ...args, `${workspace.folder}/flowgate.service`]);
  return { code: (await child.exited).code, output: child.output };
}

Deno.test("the systemd unit", async (t) => {
  // `verify` only warns of an unknown key, and may warn of the machine's own units too.
  const complaints = ({ output }) =>
    output.split("\n").filter((line) => line.includes("flowgate.service"));

  await t.step("passes systemd-analyze verify, and a misspelt key would not", async () => {
    const outcome = await analyze(UNIT, "verify");
    assertEquals([outcome.code, complaints(outcome)], [0, []]);
    assertMatch(
      complaints(await analyze(UNIT.replace("ProtectHome", "ProtectHoem"), "verify"))[0],
      /ProtectHoem/,
    );
  });

  await t.step("has an exposure of 2.0 or less, and without its sandbox would not", async () => {
    const score = ["security", "--offline=true", "--threshold=20"];
    const { code, output } = await analyze(UNIT, ...score);
    assertEquals(code, 0, output);
    assertEquals((await analyze(UNIT.replace(/^DynamicUser=[^]*/m, ""), ...score)).code, 1);
  });
});
