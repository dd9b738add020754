import { assert, assertEquals } from "assert";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/process.ts";

/** Each may import those after it, and none before it. So `auth` knows nothing of calls or jobs. */
const LAYERS =
  `cli console doctor migrate editor permissions.ts gateway.ts http portal mcp calls views catalogue
  sources auth web access schema history store limits config observe net model.ts version.ts`.split(
    /\s+/,
  );

const sources = readdirSync(`${ROOT}src`, { recursive: true }).filter((path) =>
  path.endsWith(".ts")
)
  .map((path) => ({ path, text: Deno.readTextFileSync(`${ROOT}src/${path}`) }));

const imports = sources.flatMap(({ path, text }) =>
  [...text.matchAll(/(?:from|import) ?\(?"(\.[^"]+\.ts)"/g)].map((
    [, target],
  ) => [path, join(dirname(path), target)])
);

/** The commands that are about Node-RED, and their helpers. */
const ABOUT_NODE_RED =
  /^(migrate\/|editor\/|cli\/((addon\/|un)?install|setup|import|nodes|migrate|deploy_checks|check_flows|flow_file)\.ts)/;

function depthOf(path) {
  const depth = LAYERS.indexOf(path.split("/")[0]);
  assert(depth >= 0, `${path} is in no layer`);
  return depth;
}

Deno.test("imports point down the layers", () => {
  assert(imports.length > sources.length);
  assertEquals(imports.filter(([path, target]) => depthOf(target) < depthOf(path)), []);
});

Deno.test("the gateway reaches a kind of source only through the list of kinds", () => {
  const intoKinds = imports.filter(([path, target]) =>
    !path.startsWith("sources/") && /^sources\/\w+\//.test(target)
  );
  assert(intoKinds.length > 0);
  const isAboutItsKind = ([path]) => ABOUT_NODE_RED.test(path) || path === "cli/mcp_server.ts";
  assertEquals(intoKinds.filter((each) => !isAboutItsKind(each)), []);
});

Deno.test("the Node-REDs of a configuration matter only to their source and commands", () => {
  const readers = imports.filter(([, target]) => target === "config/node_reds.ts")
    .map(([path]) => path).filter((path) => !/^(sources|config)\//.test(path));
  // That file reads `--instance` for the commands.
  assertEquals(readers.filter((path) => !ABOUT_NODE_RED.test(path)), ["cli/command.ts"]);
});

Deno.test("the environment, signals and listening sockets stay in cli/", () => {
  const atEdge = sources.filter(({ text }) =>
    /Deno\.(env|addSignalListener|serve|listen|exit)\b/.test(text)
  );
  assertEquals([...new Set(atEdge.map(({ path }) => path.split("/")[0]))], ["cli"]);
});

Deno.test("each source file opens with a comment that says what it is for", () => {
  assertEquals(sources.filter(({ text }) => !/^\/[/*]/.test(text)).map(({ path }) => path), []);
});

Deno.test("zod is imported so that a bundle can leave out its unused parts", () => {
  const whole = sources.filter(({ text }) => /^import (\{ z \}|z) from "zod"/m.test(text));
  assertEquals(whole.map(({ path }) => path), [], 'Write: import * as z from "zod"');
});
