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
const NEEDS_SESSION = "it needs a session, and flowgate keeps none so that any replica can answer";
const JOB_ASKS = "a job cannot ask, because its flow would have to start a second time";

const REVISIONS = ["2026-07-28", "2025-11-25"];
const EXPECTED_FAILURES: Record<string, string> = {
  "tools-call-sampling": NEEDS_SESSION,
  "tools-call-elicitation": NEEDS_SESSION,
  "elicitation-sep1034-defaults": NEEDS_SESSION,
  "elicitation-sep1330-enums": NEEDS_SESSION,
  "resources-subscribe": NEEDS_SESSION,
  "resources-unsubscribe": NEEDS_SESSION,
};
/** In the scenarios of the tasks extension, the only checks that may fail. */
const EXPECTED_TASK_FAILURES: Record<string, string> = {
  TasksMRTRInputRequestsOnTasksGet: JOB_ASKS,
  TasksMRTRPartialFulfillment: JOB_ASKS,
  Sep2663MrtrSynchronousBeforeTaskCreation: JOB_ASKS,
  TasksProtocolErrorFailedShape: "a flow cannot raise a protocol error; its errors are results",
  Sep2663ServerReturnsMissingCapabilityWhenRequired: "no tool requires tasks; others get get_job",
};

interface Check {
  name: string;
  status: string;
  description: string;
  errorMessage?: string;
}

/** The scenarios that the suite requires of a server for a revision, and those of tasks. */
function scenariosOf(revision: string): { required: string[]; tasks: string[] } {
  const file = new URL(
    `../requirements/${revision}.yaml`,
    import.meta.resolve(`${SUITE}/dist/index.js`),
  );
  const text = Deno.readTextFileSync(file);
  const required = (parseYaml(text) as { server: string[] }).server;
  return { required, tasks: text.match(/(?<=scenario: )tasks-[\w-]+/g) ?? [] };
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

  const { required, tasks } = scenariosOf(revision);
  return [scoreRequired(revision, required, folder), scoreTasks(tasks, folder)].every(Boolean);
}

function scoreTasks(scenarios: readonly string[], folder: string): boolean {
  if (scenarios.length === 0) return true;
  const notes: string[] = [];
  const failed = new Set<string>();
  let passed = 0;
  for (const scenario of scenarios) {
    const checks = readChecks(folder, scenario);
    if (checks.length === 0) failed.add(scenario);
    if (
      checks.some(({ status }) => status === "SUCCESS") &&
      checks.every(({ status }) => status !== "FAILURE")
    ) passed++;
    for (const { name, status, description, errorMessage } of checks) {
      if (status === "FAILURE") failed.add(name);
      if (status === "SUCCESS") continue;
      const why = status === "FAILURE" && EXPECTED_TASK_FAILURES[name];
      notes.push(
        `${scenario}: ${name}: ${
          why ? `expected failure; ${why}` : `${status}: ${errorMessage ?? description}`
        }`,
      );
    }
  }
  const surprises = failed.symmetricDifference(new Set(Object.keys(EXPECTED_TASK_FAILURES)));
  if (surprises.size > 0) notes.push(`NOT AS EXPECTED: ${[...surprises].join(", ")}`);
  console.log([`tasks: ${passed}/${scenarios.length}`, ...notes].join("\n  "));
  return surprises.size === 0;
}

function scoreRequired(revision: string, scenarios: readonly string[], folder: string): boolean {
  const notes: string[] = [];
  let passed = 0;
  let asExpected = true;
  for (const scenario of scenarios) {
    const checks = readChecks(folder, scenario);
    const passes = checks.length > 0 && checks.every(({ status }) => status !== "FAILURE");
    const shouldFail = Object.hasOwn(EXPECTED_FAILURES, scenario);
    if (passes) passed++;
    if (passes === shouldFail) {
      asExpected = false;
      notes.push(
        `${scenario}: ${passes ? "passed, but is listed as an expected failure" : "FAILED"}`,
      );
    } else if (shouldFail) {
      notes.push(`${scenario}: expected failure; ${EXPECTED_FAILURES[scenario]}`);
    }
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
  using workspace = new Workspace({
    store: "data",
    nodeRed: nodeRedBlock(nodeRed, { pollSeconds: 0.1 }),
  });
  await using _gateway = await workspace.serve();
  const proxyPort = freePort();
  await startTokenProxy(proxyPort, workspace.url, DEBUG_TOKEN);

  const outcomes: boolean[] = [];
  for (const revision of REVISIONS) {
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
