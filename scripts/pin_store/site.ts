// The household whose store is pinned: its flows, its services, and its first two people.

import type { JsonObject } from "../../src/model.ts";
import type { FlowNode } from "../../src/sources/node_red/admin/flows.ts";
import { nodeRedBlock } from "../../tests/support/config.ts";
import { tool } from "../../tests/support/flows.ts";
import { type Household, startHousehold } from "../../tests/support/household.ts";
import { JobClient, jobTool, steeredTab, Steering } from "../../tests/support/jobs.ts";
import { middayZone } from "../../tests/support/limits.ts";
import { SteeredServer } from "../../tests/support/mcp_servers.ts";
import { type NodeRed, startNodeRed } from "../../tests/support/node_red.ts";
import { HomeAssistantStandIn } from "../../tests/support/provider_stand_ins.ts";
import { fileTool, READINGS } from "../../tests/support/results.ts";
import { openStore } from "../../tests/support/store.ts";
import type { Visitor } from "../../tests/support/visitor.ts";

/** Backwards, so that it is not masked. */
const REVEAL = 'msg.payload = [...msg.mcp.connection.token].reverse().join(""); return msg;';
const TWICE_A_DAY = JSON.stringify([{ calls: 2, per: "day" }]);

export const FLOWS: FlowNode[] = steeredTab(
  jobTool("backup", { background: "true" }, 'msg.payload = "saved";'),
  jobTool("broken", { background: "true" }, 'throw new Error("The disk is full.");'),
  jobTool("door", { approvers: "parents" }, 'msg.payload = "opened " + msg.payload.which;'),
  jobTool("boiler", { approvers: "parents", confirm: "true" }, 'msg.payload = "heating";'),
  jobTool("scan", { background: "true", connection: "jellyfin", rules: TWICE_A_DAY }),
  tool("sweets", { rules: TWICE_A_DAY }),
  tool("pay", {
    schema: JSON.stringify({ euros: { type: "number" } }),
    rules: JSON.stringify([{ argument: "euros", total: 20, per: "week" }]),
  }),
  tool("readings", { readOnly: "true" }, READINGS),
  fileTool("export"),
  tool("films", { connection: "jellyfin" }, REVEAL),
  tool("lights", { connection: "ha" }, REVEAL),
  tool("alarm", { scopes: "alarm" }),
  tool("garden", { scopes: "garden" }),
);

export interface Site {
  home: Household;
  nodeRed: NodeRed;
  flows: Steering;
  provider: HomeAssistantStandIn;
  ada: Visitor;
  mum: Visitor;
  /** Ada's app. */
  client: JobClient;
  /** The configuration. A test gives the services in it addresses of its own. */
  keys: JsonObject;
  /** Ada's secrets, and what the other MCP server offered. */
  held: object;
}

export async function startSite(place: string, stack: AsyncDisposableStack): Promise<Site> {
  const nodeRed = stack.use(await startNodeRed({ flows: FLOWS }));
  const [provider, other] = [stack.use(new HomeAssistantStandIn()), stack.use(new SteeredServer())];
  // Stored tokens belong to `url`, so that must not have this run's port.
  const ha = { kind: "home-assistant", url: "https://ha.example.com", fetchUrl: provider.url };
  const admitting = { ...ha, admit: { user: "family" } };
  const keys = {
    publicUrl: "http://localhost:8780",
    timeZone: middayZone(),
    signIn: {
      providers: { ha: admitting, cabin: { ...admitting, name: "Cabin", recheck: false } },
    },
    connections: { ha, jellyfin: { kind: "token", name: "Jellyfin" } },
    mcpServers: { other: { url: other.url, prefix: "other_", tools: { echo: {} } } },
    limits: { waitSeconds: 1, approvalsPerCaller: 10 },
    servers: {
      home: {
        name: "Home",
        auth: { signIn: true },
        builtins: { echo_tool: { groups: ["family"] } },
        pageCharacters: 1000,
      },
    },
  };
  const store = stack.use(openStore(place));
  const home = stack.use(
    await startHousehold({ place, store }, { ...keys, nodeRed: nodeRedBlock(nodeRed) }),
  );
  const [ada, mum] = [await home.member("ada", ["family"]), await home.member("mum", ["parents"])];
  const app = home.app();
  const retired = await app.connect(ada);
  const tokens = (await app.refresh(retired.refresh_token)).body;
  const held = {
    clientId: app.id,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    retiredRefreshToken: retired.refresh_token,
    cookies: Object.fromEntries(ada.cookies),
    pinnedTools: other.tools,
  };
  const client = new JobClient(home.gateway.mcpUrl(), tokens.access_token);
  return { home, nodeRed, flows: new Steering(nodeRed), provider, ada, mum, client, keys, held };
}
