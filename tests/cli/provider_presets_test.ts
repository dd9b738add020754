import { assert, assertEquals } from "assert";
import { parse } from "yaml";
import { PROVIDER_PRESETS } from "../../src/cli/provider_presets.ts";
import { Workspace } from "../support/cli.ts";
import { ROOT } from "../support/process.ts";
import { checkedConfig, configFile } from "../support/config.ts";
import { signInKeys } from "../support/household.ts";

function recipeIn(page, title) {
  const sections = Deno.readTextFileSync(`${ROOT}docs/how-to/${page}`).split("\n## ");
  const recipe = sections.find((section) => section.startsWith(`${title}\n`));
  assert(recipe, `${page} has no section for ${title}`);
  return recipe;
}

for (const [name, { title }] of Object.entries(PROVIDER_PRESETS)) {
  Deno.test(`init --provider ${name} passes check, and says what its recipe says`, async () => {
    using workspace = new Workspace();
    const { stdout } = await workspace.run(["init", "--provider", name]);
    workspace.write("flowgate.yaml", stdout);
    const checked = await workspace.run(["check"]);
    assertEquals([checked.code, checked.stderr], [0, ""]);

    const recipe = recipeIn("provider-tokens.md", title);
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

Deno.test("each recipe for built-in sign-in has a block that passes check", () => {
  const others = ["Home Assistant", "GitHub", "Google"];
  for (const title of [...others, ...Object.values(PROVIDER_PRESETS).map(({ title }) => title)]) {
    const recipe = recipeIn("providers.md", title);
    const block = parse(/```yaml\n(signIn:[^`]*)```/.exec(recipe)[1]);
    const { signIn } = checkedConfig(configFile(signInKeys("data", block)));
    assertEquals(Object.keys(signIn.providers).length, 1, title);
  }
});
