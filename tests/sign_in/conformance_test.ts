// The official conformance suite's scenarios for an authorization server.

import { assertEquals } from "assert";
import { readdirSync } from "node:fs";
import { Workspace } from "../support/cli.ts";
import { startHousehold } from "../support/household.ts";
import { Child, freePort, ROOT, statusOf } from "../support/process.ts";
import { storeTest } from "../support/store.ts";

const SUITE = "@modelcontextprotocol/conformance/dist/index.js";

storeTest("the conformance suite's authorization scenarios pass", async (store) => {
  await using home = await startHousehold(store);
  using results = new Workspace();
  const [ada, app, port] = [await home.member(), home.app(), freePort()];
  await app.register();
  await using suite = new Child([
    ...[Deno.execPath(), "run", "--quiet", "--allow-all", "--config", `${ROOT}deno.json`, SUITE],
    ...["authorization", "--url", home.origin, "--client-id", app.id, "--resource", app.resource],
    ...["--port", String(port), "--output-dir", results.folder],
  ]);
  const consent = await ada.get(await suite.waitFor("/oauth/authorize?"));
  await statusOf((await ada.press(consent, "Allow")).location);
  assertEquals((await suite.exited).code, 0, suite.output);

  const checks = readdirSync(results.folder, { recursive: true }).filter((path) =>
    path.endsWith("checks.json")
  )
    .flatMap((path) => JSON.parse(Deno.readTextFileSync(`${results.folder}/${path}`)));
  assertEquals(checks.filter(({ status }) => status !== "SUCCESS"), []);
  const wanted = ["authorization-server-metadata", "authorization-code-grant"];
  assertEquals(wanted.filter((id) => !checks.some((check) => check.id === id)), []);
});
