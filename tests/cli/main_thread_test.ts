import { assert, assertEquals } from "assert";
import { flowgateCommand, Workspace } from "../support/cli.ts";
import { signInKeys } from "../support/household.ts";
import { Child } from "../support/process.ts";

/** Runs in the main thread, beside the program, and tries to write at each SIGUSR2. */
const PROBE = `Deno.addSignalListener("SIGUSR2", () => {
  try {
    Deno.writeTextFileSync("data/probe", "");
    console.log("probe: allowed");
  } catch (error) {
    console.log("probe:", error.name);
  }
});`;

Deno.test("with a store, the main thread may not write once the gateway serves", async () => {
  using workspace = new Workspace(signInKeys("data"));
  const command = flowgateCommand();
  workspace.write("probe.js", `${PROBE}\nawait import(${JSON.stringify(command.pop())});`);
  await using gateway = new Child([...command, "probe.js", "serve"], { cwd: workspace.folder });
  await gateway.waitFor("is listening");
  gateway.signal("SIGUSR2");
  assertEquals(await gateway.waitFor("probe:"), "probe: NotCapable");
  assert(Deno.statSync(`${workspace.folder}/data/flowgate.db`).isFile);
});

Deno.test("a connection that has sent nothing does not hold a shutdown up", async () => {
  using workspace = new Workspace({ limits: { shutdownSeconds: 3600 } });
  await using gateway = await workspace.serve();
  const port = Number(new URL(workspace.url).port);
  using _silent = await Deno.connect({ hostname: "127.0.0.1", port });
  gateway.signal("SIGTERM");
  await gateway.waitFor("Stopped");
  assertEquals((await gateway.exited).code, 0);
});
