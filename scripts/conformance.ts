/**
 * Puts the official MCP conformance suite through the gateway into fixture flows in a real
 * Node-RED.
 */
import { parse as parseYaml } from "yaml";
import { Workspace } from "../tests/support/cli.ts";
import { DEBUG_TOKEN, nodeRedBlock } from "../tests/support/config.ts";
import { startNodeRed } from "../tests/support/node_red.ts";
import { Child, freePort, ROOT } from "../tests/support/process.ts";
import { fixtureFlows } from "./conformance/fixtures.ts";
import { startTokenProxy } from "./conformance/token_proxy.ts";

const SUITE = "@modelcontextprotocol/conformance";
const NEEDS_SESSION = "needs a session, and flowgate keeps none so that any replica can answer";

const EXPECTED_FAILURES: Record<string, string[]> = {
  "2026-07-28": [],
  "2025-11-25": [
    "tools-call-sampling",
    "tools-call-elicitation",
    "elicitation-sep1034-defaults",
    "elicitation-sep1330-enums",
    "resources-subscribe",
    "resources-unsubscribe",
  ],
};

interface Check {
  name: string;
  status: string;
  description: string;
  errorMessage?: string;
}

/** The scenarios that the suite itself requires of a server for a revision. */
function requiredScenarios(revision: string): string[] {
  const file = new URL(
    `../requirements/${revision}.yaml`,
    import.meta.resolve(`${SUITE}/dist/index.js`),
  );
  return (parseYaml(Deno.readTextFileSync(file)) as { server: string[] }).server;
}

/** The suite saves each scenario's checks in a folder named `server-SCENARIO-TIME`. */
function readChecks(folder: string, scenario: string): Check[] {
  const saved = [...Deno.readDirSync(folder)].find(({ name }) =>
    name.replace(/-\d{4}-\d\d-\d\dT.*$/, "") === `server-${scenario}`
  );
  return saved ? JSON.parse(Deno.readTextFileSync(`${folder}/${saved.name}/checks.json`)) : [];
}

/** Prints the revision's score, and returns whether each scenario ended as expected. */
async function runSuite(url: string, revision: string, folder: string): Promise<boolean> {
  const run = [
    Deno.execPath(),
    "run",
    "--quiet",
    "--allow-all",
    "--config",
    `${ROOT}deno.json`,
    `${SUITE}/dist/index.js`,
  ];
  Deno.mkdirSync(folder);
  await new Child([
    ...run,
    "server",
    "--url",
    url,
    "--requirements",
    revision,
    "--output-dir",
    folder,
  ]).exited;

  const scenarios = requiredScenarios(revision);
  const notes: string[] = [];
  let passed = 0;
  let asExpected = true;
  for (const scenario of scenarios) {
    const checks = readChecks(folder, scenario);
    const passes = checks.length > 0 && checks.every(({ status }) => status !== "FAILURE");
    const shouldFail = EXPECTED_FAILURES[revision]!.includes(scenario);
    if (passes) passed++;
    if (passes === shouldFail) {
      asExpected = false;
      notes.push(
        `${scenario}: ${passes ? "passed, but is listed as an expected failure" : "FAILED"}`,
      );
    } else if (shouldFail) notes.push(`${scenario}: expected failure; it ${NEEDS_SESSION}`);
    for (const { name, status, description, errorMessage } of shouldFail ? [] : checks) {
      if (status === "FAILURE" || status === "WARNING") {
        notes.push(`${scenario}: ${status} in ${name}: ${errorMessage ?? description}`);
      }
    }
  }
  console.log([`${revision}: ${passed}/${scenarios.length}`, ...notes].join("\n  "));
  return asExpected;
}

async function main(): Promise<boolean> {
  const port = freePort();
  await using nodeRed = await startNodeRed({
    port,
    flows: fixtureFlows(`http://127.0.0.1:${port}`),
  });
  using workspace = new Workspace({ nodeRed: nodeRedBlock(nodeRed, { pollSeconds: 0.1 }) });
  await using _gateway = await workspace.serve();
  const proxyPort = freePort();
  await startTokenProxy(proxyPort, workspace.url, DEBUG_TOKEN);

  const outcomes: boolean[] = [];
  for (const revision of Object.keys(EXPECTED_FAILURES)) {
    outcomes.push(
      await runSuite(
        `http://127.0.0.1:${proxyPort}/mcp/home`,
        revision,
        `${workspace.folder}/${revision}`,
      ),
    );
  }
  return outcomes.every(Boolean);
}

Deno.exit(await main() ? 0 : 1);
