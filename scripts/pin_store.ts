/**
 * Run once for each release: `deno run --allow-all scripts/pin_store.ts`. It saves a store that this
 * code wrote, with its test-only secrets, under tests/releases/, for later migrations to be tried on.
 */
import { block } from "../src/auth/accounts/blocks.ts";
import { addKey } from "../src/auth/accounts/keys.ts";
import { copySqlite } from "../src/store/sqlite.ts";
import { VERSION } from "../src/version.ts";
import { nodeRedBlock } from "../tests/support/config.ts";
import { tab, tool } from "../tests/support/flows.ts";
import { startHousehold } from "../tests/support/household.ts";
import { JobClient } from "../tests/support/jobs.ts";
import { startNodeRed } from "../tests/support/node_red.ts";
import { ROOT } from "../tests/support/process.ts";
import { openStore } from "../tests/support/store.ts";

const PUBLIC_URL = "http://localhost:8780";
const flows = tab(
  tool("backup", { background: "true" }, 'msg.payload = "saved"; return msg;'),
  tool(
    "door",
    { approvers: "parents" },
    'msg.payload = "opened " + msg.payload.which; return msg;',
  ),
);

async function use(place: string): Promise<object> {
  await using nodeRed = await startNodeRed({ flows });
  await using store = openStore(place);
  const keys = { publicUrl: PUBLIC_URL, nodeRed: nodeRedBlock(nodeRed) };
  await using home = await startHousehold({ place, store }, keys);
  const app = home.app();
  const tokens = await app.connect(await home.member("ada", ["family"]));
  const blockedToken = await home.tokenOf(await home.member("bo", ["family"]));
  await block(home.directory, "bo");
  const server = home.directory.config.servers[0]!;
  const client = new JobClient(home.gateway.mcpUrl(), tokens.access_token);
  return {
    publicUrl: PUBLIC_URL,
    clientId: app.clientId,
    accessToken: tokens.access_token,
    refreshToken: tokens.refresh_token,
    blockedToken,
    key: await addKey(home.directory, "cron", {
      server,
      groups: ["family"],
      tools: null,
      days: null,
    }),
    invitation: await home.invite("cy", ["parents"]),
    completedJob: (await client.call("backup")).id,
    waitingJob: (await client.call("door", { which: "front" })).id,
    time: Date.now(),
    flows,
  };
}

const place = Deno.makeTempDirSync();
const folder = `${ROOT}tests/releases/${VERSION}`;
const contents = await use(place);
Deno.mkdirSync(folder, { recursive: true });
Deno.writeTextFileSync(`${folder}/store.json`, `${JSON.stringify(contents, null, 2)}\n`);
Deno.writeFileSync(`${folder}/flowgate.db`, new Uint8Array());
await copySqlite(place, `${folder}/flowgate.db`);
Deno.removeSync(place, { recursive: true });
