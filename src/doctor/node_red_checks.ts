/** Whether the gateway can read Node-RED and call into it. Nodes are probed with no calls, so no flow runs. */
import type { NodeRedConfig } from "../config/config.ts";
import { messageOf } from "../model.ts";
import { AdminClient, findFlowUrl, NodeRedError } from "../node_red/admin_client.ts";
import { type Declaration, findDeclarations } from "../node_red/declarations.ts";
import { createFlowClient, probe, type Refusal } from "../node_red/flow_client.ts";
import type { FlowNode } from "../node_red/flows.ts";
import { checkCallback } from "./callback_check.ts";
import { causeAndCure, count, fail, type Finding, ok, orElse, skip, someOf, warn } from "./finding.ts";
import { checkPlugIn, checkSubflows, checkWiring } from "./flow_checks.ts";
import type { Surroundings } from "./surroundings.ts";

export interface NodeRedOutcome {
  findings: Finding[];
  /** Absent if they could not be read. */
  flows?: readonly FlowNode[];
}

const CALL_CHECKS = ["routes", "secret", "callback"] as const;
const FLOW_CHECKS = ["subflows", "flows", ...CALL_CHECKS, "plug-in", "wiring"] as const;
const SEE_LOG = "See Node-RED's log.";

export async function checkNodeRed(
  nodeRed: NodeRedConfig,
  surroundings: Surroundings,
  isServing: boolean,
): Promise<NodeRedOutcome> {
  const admin = new AdminClient(nodeRed, surroundings.fetch);
  const reached = ok("node-red", `Node-RED answers at ${nodeRed.url}.`);
  let flows: FlowNode[];
  let flowUrl: string;
  try {
    ({ flows } = await admin.readFlows());
    flowUrl = await findFlowUrl(admin);
  } catch (error) {
    if (!(error instanceof NodeRedError)) throw error;
    const fault = causeAndCure(error.message, SEE_LOG);
    const unread = "Node-RED's flows could not be read.";
    const findings = error.code === "login"
      ? [reached, fail("login", ...fault)]
      : [fail("node-red", ...fault), ...skip(["login"], unread)];
    return { findings: [...findings, ...skip(FLOW_CHECKS, unread)] };
  }

  const declarations = findDeclarations(flows);
  const running = await checkRunning(admin);
  const calls = running.status === "fail"
    ? skip(CALL_CHECKS, "The flows are not running.")
    : await checkCalls(nodeRed, flowUrl, declarations, surroundings, isServing);
  const login = ok("login", `The flows can be read ${describeLogin(nodeRed)}.`);
  return {
    flows,
    findings: [
      reached,
      login,
      ...checkSubflows(flows),
      running,
      ...calls,
      checkPlugIn(flows),
      ...checkWiring(flows, declarations),
    ],
  };
}

function describeLogin({ token, username, basicAuth }: NodeRedConfig): string {
  if (token) return "with nodeRed.token";
  if (username) return "with nodeRed.username set";
  return basicAuth ? "with nodeRed.basicAuth" : "without a login";
}

async function checkRunning(admin: AdminClient): Promise<Finding> {
  let state: string;
  try {
    state = await admin.readFlowState();
  } catch (error) {
    const [cause] = causeAndCure(messageOf(error), SEE_LOG);
    return warn("flows", `Node-RED does not say whether its flows run: ${cause}`, "Let /flows/state through to it.");
  }
  if (state === "start") return ok("flows", "The flows are running.");
  if (state === "safe") return fail("flows", "Node-RED is in safe mode, so no flow runs.", "Deploy from the editor.");
  return fail(
    "flows",
    "The flows are not running.",
    "If Node-RED's log is waiting for missing types, install or delete those nodes: one stops every flow. " +
      "Otherwise start the flows from the Deploy menu.",
  );
}

/** Every node is asked, because a tab can have a secret of its own and a single node can fail to start. */
async function checkCalls(
  nodeRed: NodeRedConfig,
  flowUrl: string,
  declarations: readonly Declaration[],
  surroundings: Surroundings,
  isServing: boolean,
): Promise<Finding[]> {
  // A subflow from a later flowgate has no fields that we can read, and might take a probe for something else.
  const nodes = declarations.filter(({ fields }) => Object.keys(fields).length > 0);
  if (nodes.length === 0) {
    const cure = "Add one in the editor, or run flowgate install --example.";
    const none = warn("routes", "No mcp-in is deployed.", cure);
    return [none, ...skip(["secret", "callback"], "It takes an mcp-in to try this.")];
  }

  const client = createFlowClient(nodeRed, flowUrl, surroundings.config.caCertificates);
  const answers: { node: Declaration; refusal: Refusal | undefined }[] = [];
  for (const node of nodes) {
    const refusal = await probe(client, node.route);
    if (refusal?.code === "unreachable" || refusal?.code === "login") {
      const [cause, cure] = causeAndCure(refusal.message, SEE_LOG);
      const unasked = skip(["secret", "callback"], "No mcp-in could be asked.");
      return [fail("routes", `${cause} They were sought at ${flowUrl}.`, cure), ...unasked];
    }
    answers.push({ node, refusal });
  }

  const failures = (check: "routes" | "secret"): Finding[] => {
    const refused = answers.filter(({ refusal }) => refusal && (refusal.code === "secret") === (check === "secret"));
    return [...Map.groupBy(refused, ({ refusal }) => refusal!.message)].map(([message, alike]) => {
      const [cause, cure] = causeAndCure(message, SEE_LOG);
      if (alike.length === nodes.length) return fail(check, `Every node at ${flowUrl}: ${cause}`, cure);
      const names = someOf(alike.map(({ node }) => node.name || node.node.id));
      return fail(check, `${names}: ${cause}`, check === "secret" ? `${OWN_SECRET} ${cure}` : cure);
    });
  };
  const routes = orElse(failures("routes"), ok("routes", `${count(nodes.length, "node")} answered at ${flowUrl}.`));
  const willing = answers.find(({ refusal }) => !refusal)?.node;
  if (!willing) {
    const [unasked] = skip(["secret"], "No mcp-in could be asked.");
    return [...routes, ...orElse(failures("secret"), unasked!), ...skip(["callback"], "No mcp-in took the request.")];
  }
  return [
    ...routes,
    ...orElse(failures("secret"), ok("secret", "Node-RED has the same secret.")),
    await checkCallback((ping) => probe(client, willing.route, ping), surroundings, isServing),
  ];
}

const OWN_SECRET = "Remove any FLOWGATE_SECRET that their tab, group or subflow sets.";
