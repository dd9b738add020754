// A gateway on a copy of a release's store, at the time when that was saved.

import { existsSync } from "node:fs";
import { nodeRedBlock } from "../support/config.ts";
import { Household } from "../support/household.ts";
import { JobClient, Steering } from "../support/jobs.ts";
import { SteeredServer } from "../support/mcp_servers.ts";
import { startNodeRed } from "../support/node_red.ts";
import { ROOT } from "../support/process.ts";
import { HomeAssistantStandIn } from "../support/provider_stand_ins.ts";
import { openStore, temporaryFolder } from "../support/store.ts";

/** `place` is the copy's folder. `held` has the secrets and ids that go with it. */
export function copyRelease(version, stack) {
  const pinned = `${ROOT}tests/releases/${version}`;
  const place = stack.use(temporaryFolder()).path;
  for (const file of ["flowgate.db", "backup.db", "store.key"]) {
    if (existsSync(`${pinned}/${file}`)) Deno.copyFileSync(`${pinned}/${file}`, `${place}/${file}`);
  }
  return { place, held: JSON.parse(Deno.readTextFileSync(`${pinned}/store.json`)) };
}

/** `prepare` may change the services before the gateway starts. */
export async function openRelease(version, stack, prepare = () => {}) {
  const { place, held } = copyRelease(version, stack);
  const store = stack.use(openStore(place));
  const nodeRed = stack.use(await startNodeRed({ flows: held.flows }));
  const services = held.pinnedTools && startServices(held, stack);
  prepare(services);
  const keys = { publicUrl: held.publicUrl, ...held.keys, nodeRed: nodeRedBlock(nodeRed) };
  const home = stack.use(new Household({ place, store }, keys));
  home.skippedMs = held.time - Date.now();
  await home.gateway.gateway.start();
  const client = new JobClient(home.gateway.mcpUrl(), held.accessToken);
  const browserWith = (cookies) => {
    const visitor = home.visitor();
    for (const [name, value] of Object.entries(cookies)) visitor.cookies.set(name, value);
    return visitor;
  };
  return { held, store, home, client, flows: new Steering(nodeRed), browserWith, ...services };
}

/** Starts the services as they were, and puts their new addresses into `keys`. */
function startServices({ keys, providerTokens, pinnedTools }, stack) {
  const [provider, other] = [stack.use(new HomeAssistantStandIn()), stack.use(new SteeredServer())];
  for (const entry of Object.entries(providerTokens)) provider.tokens.set(...entry);
  for (const block of [...Object.values(keys.signIn.providers), keys.connections.ha]) {
    block.fetchUrl = provider.url;
  }
  other.tools = structuredClone(pinnedTools);
  keys.mcpServers.other.url = other.url;
  return { provider, other };
}
