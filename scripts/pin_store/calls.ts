// What calls leave behind: jobs, counts, standing approvals, long results, files and events.

import type { JsonObject } from "../../src/model.ts";
import { CALLBACK_PATH, parseStoredCallback } from "../../src/sources/callbacks.ts";
import type { Site } from "./site.ts";

export async function addJobs(site: Site): Promise<object> {
  const { client, flows } = site;
  const cancelledJob = (await client.call("door", { which: "shed" })).id;
  await client.task("tasks/cancel", cancelledJob);
  const waitingJob = (await client.call("door", { which: "front" })).id;
  await client.outcome(await decide(site, "door", { which: "garage" }, "Allow for an hour"));
  return {
    completedJob: (await client.outcome((await client.call("backup")).id)).id,
    failedJob: (await client.outcome((await client.call("broken")).id)).id,
    declinedJob: await decide(site, "door", { which: "back" }, "Decline"),
    halfApprovedJob: await decide(site, "boiler", { which: "main" }, "Approve"),
    workingJob: (await client.call("backup", { hold: "never" })).id,
    connectedJob: await addConnectedJob(site),
    cancelledJob,
    waitingJob,
    approvalId: (await flows.event("approval.requested", waitingJob)).approvalId,
  };
}

export async function addUsage({ client }: Site): Promise<void> {
  await client.call("sweets");
  for (const euros of [12.1, 0.2]) await client.call("pay", { euros });
}

export async function addResults({ client }: Site): Promise<object> {
  const long = await client.call("readings", { rows: 50 });
  const file = await client.call("export", { name: "Küche.csv", text: "room,°C\nKüche,21\n" });
  return {
    longResult: long.result._meta["flowgate/result"].id,
    fileUrl: file.result.content.find(({ uri }: JsonObject) => uri).uri,
  };
}

/** This stops Node-RED, so it comes last. */
export async function addUnsentEvent({ client, nodeRed }: Site): Promise<object> {
  await nodeRed.stop();
  return { unannouncedJob: (await client.call("door", { which: "cellar" })).id };
}

async function decide(
  { client, mum }: Site,
  tool: string,
  args: JsonObject,
  button: string,
): Promise<string> {
  const { id, approvalUrl } = await client.call(tool, args);
  await mum.press(await mum.get(approvalUrl), button);
  return id;
}

/** Only its flow holds the job's secret, which is therefore taken from its first callback. */
async function addConnectedJob({ home, client }: Site): Promise<object> {
  const { gateway } = home.gateway;
  const handle = gateway.handleInternal.bind(gateway);
  const secret = Promise.withResolvers<string>();
  gateway.handleInternal = (request, peer) => {
    const callback = parseStoredCallback(request.url.split(CALLBACK_PATH)[1] ?? "");
    if (callback) secret.resolve(callback.secret);
    return handle(request, peer);
  };
  const { id } = await client.call("scan", { hold: "never" });
  return { id, secret: await secret.promise };
}
