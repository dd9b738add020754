import { assert, assertEquals, assertStringIncludes } from "assert";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileSchema } from "../../src/config/schema.ts";
import { Workspace } from "../support/cli.ts";
import { textOf } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";
import { Child, ROOT, statusOf } from "../support/process.ts";
import { acceptInvitation } from "../support/household.ts";
import { allow } from "../support/oauth_app.ts";
import { freePortPair, invitationIn } from "../support/setup.ts";
import { signIn, Wallet } from "../support/sign_in.ts";

/** Deno's own shell, so that the test needs no other. */
const SHELL = [Deno.execPath(), "task", "--eval"];

const read = (path) => Deno.readTextFileSync(join(ROOT, path));
const PAGES = readdirSync(`${ROOT}docs`, { recursive: true }).filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

Deno.test("the first steps lead from a stock Node-RED to a first call", async () => {
  const page = read("docs/get-started.md");
  const lines = [...page.matchAll(/```sh\n([^`]+)\n```/g)].flatMap(([, block]) =>
    block.split("\n")
  );
  assertEquals(lines.length, 4);
  for (const line of lines.slice(0, 2)) assertStringIncludes(read("README.md"), line);
  const [setup, serve, add, call] = lines.map((line) =>
    line.replace(/^flowgate/, "deno task flowgate")
  );

  await using nodeRed = await startNodeRed({ stock: true });
  using clone = new Workspace();
  for (const path of ["deno.json", "deno.lock", "main.ts", "src"]) {
    cpSync(ROOT + path, `${clone.folder}/${path}`, { recursive: true });
  }
  const options = {
    cwd: clone.folder,
    env: { PATH: `${dirname(Deno.execPath())}:${Deno.env.get("PATH")}` },
  };
  async function shell(line) {
    const child = new Child([...SHELL, line], options);
    assert((await child.exited).success, child.output);
    return child.output;
  }

  // The only liberty: options in place of a terminal, with free ports for the usual ones.
  const port = freePortPair();
  const internalPort = port + 1;
  const link = invitationIn(
    await shell(`${setup} --yes --config flowgate.yaml --node-red ${nodeRed.url} --port ${port}`),
  );
  assertStringIncludes(await shell(call), "Hello, Ada!");

  const gateway = new Child([...SHELL, serve], options);
  try {
    await gateway.ready(async () =>
      await statusOf(`http://127.0.0.1:${internalPort}/readyz`) === 200
    );
    assertEquals(await statusOf(`http://127.0.0.1:${internalPort}`), 200);
    const me = await acceptInvitation(link);
    const wallet = new Wallet({ visit: (url) => allow(me, url) });
    await using client = await signIn(add.split(" ").at(-1).replace(":8780", `:${port}`), wallet);
    assertStringIncludes(
      textOf(await client.callTool({ name: "greet", arguments: { name: "Ada" } })),
      "Hello, Ada!",
    );
  } finally {
    // `deno task` passes SIGTERM on to the gateway, which SIGKILL would leave behind.
    await gateway.stop();
  }
});

Deno.test("every link in the docs leads somewhere, and the README leads to every page", () => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  const others = ["README.md", "CHANGELOG.md", ".github/CONTRIBUTING.md", ".github/SECURITY.md"];
  for (const page of [...others, ...PAGES]) {
    for (
      const [link, file, anchor] of read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)
    ) {
      const target = file ? join(dirname(page), file) : page;
      assert(
        existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor)),
        `${page}: ${link}`,
      );
    }
  }
  assertEquals(PAGES.filter((page) => !read("README.md").includes(`(${page})`)), []);
});

Deno.test("every key of the configuration is in the manual", () => {
  const keysOf = (schema) => {
    const { shape, innerType, out, valueType } = schema.def;
    if (shape) return Object.entries(shape).flatMap(([key, inner]) => [key, ...keysOf(inner)]);
    const inner = innerType ?? out ?? valueType;
    return inner ? keysOf(inner) : [];
  };
  const keys = keysOf(fileSchema);
  assert(keys.includes("stepUp") && keys.includes("maxBytes"));
  const manual = ["configuration", "limits", "builtins"].map((page) =>
    read(`docs/reference/${page}.md`)
  )
    .join("");
  assertEquals(keys.filter((key) => !new RegExp(`[\`. ]${key}[\`.:\n]`).test(manual)), []);
});
