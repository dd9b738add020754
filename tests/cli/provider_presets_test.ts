import { assert, assertEquals } from "assert";
import { parse } from "yaml";
import { PROVIDER_PRESETS } from "../../src/cli/provider_presets.ts";
import { Workspace } from "../support/cli.ts";
import { ROOT } from "../support/process.ts";
import { checkedConfig, configFile } from "../support/config.ts";
import { signInKeys } from "../support/household.ts";

const recipes = (await Deno.readTextFile(`${ROOT}docs/how-to/providers.md`)).split("\n## ");

for (const [name, { title }] of Object.entries(PROVIDER_PRESETS)) {
  Deno.test(`init --provider ${name} passes check, and says what its recipe says`, async () => {
    using workspace = new Workspace();
    const { stdout } = await workspace.run(["init", "--provider", name]);
    workspace.write("flowgate.yaml", stdout);
    const checked = await workspace.run(["check"]);
    assertEquals([checked.code, checked.stderr], [0, ""]);

    const recipe = recipes.find((section) => section.startsWith(`${title}\n`));
    assert(recipe, `docs/how-to/providers.md has no section for ${title}`);
    const documented = parse(/```yaml\n(auth:[^`]*)```/.exec(recipe)[1]);
    const { auth, access } = parse(stdout).servers.home;
    assertEquals(auth, documented.auth);
    assertEquals(access, { claim: "groups", defaultGroups: ["admin"], ...documented.access });
  });
}

Deno.test("Entra's scope follows --public-url", async () => {
  using workspace = new Workspace();
  const { stdout } = await workspace.run([
    "init",
    "--provider",
    "entra",
    "--public-url",
    "https://tools.example.org",
  ]);
  assertEquals(
    parse(stdout).servers.home.auth.advertisedScopes[0],
    "https://tools.example.org/mcp/home/use",
  );
});

Deno.test("each recipe starts with a block for built-in sign-in that passes check", () => {
  const others = ["Home Assistant", "GitHub", "Google"];
  for (const title of [...others, ...Object.values(PROVIDER_PRESETS).map(({ title }) => title)]) {
    const [first] = recipes.find((section) => section.startsWith(`${title}\n`)).split("\n### ");
    const block = parse(/```yaml\n(signIn:[^`]*)```/.exec(first)[1]);
    const { signIn } = checkedConfig(configFile(signInKeys("data", block)));
    assertEquals(Object.keys(signIn.providers).length, 1, title);
  }
});
