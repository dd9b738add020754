import { assert, assertEquals } from "assert";
import { flowgateCommand, Workspace } from "../support/cli.ts";
import { debugAuth } from "../support/config.ts";
import { callTool } from "../support/mcp.ts";
import { Child, statusOf, until } from "../support/process.ts";

const KEYS = {
  log: { arguments: true },
  limits: { requestsPerMinute: 0 },
  servers: { home: { auth: debugAuth(), builtins: { echo_tool: {} } } },
};

/** `script` is given the command as "$@". */
async function serveBy(script, workspace) {
  const child = new Child(["bash", "-c", script, "bash", ...flowgateCommand(), "serve"], {
    cwd: workspace.folder,
  });
  await child.ready(async () => await statusOf(`${workspace.internalUrl}/readyz`) === 200);
  return child;
}

const echo = async (workspace, text = "hi") =>
  !(await callTool(workspace.mcpUrl(), "echo_tool", { message: text })).isError;

Deno.test("the gateway serves again after it ran out of file descriptors", async () => {
  using workspace = new Workspace(KEYS);
  await using gateway = await serveBy('ulimit -n 128; exec "$@"', workspace);
  const port = Number(new URL(workspace.url).port);
  const sockets = [];
  for (let count = 0; count < 140; count++) {
    await Deno.connect({ hostname: "127.0.0.1", port }).then(
      (socket) => sockets.push(socket),
      () => {},
    );
  }
  await gateway.waitFor("is being opened again");
  for (const socket of sockets) socket.close();
  await until("a call", () => echo(workspace));
  assertEquals((await gateway.stop()).code, 0);
});

const BROKEN_LOGS = {
  "a pipe that nobody reads": 'mkfifo log; exec 3<>log; exec "$@" 2>log',
  "a full disk": 'exec "$@" 2>/dev/full',
};
for (const [name, script] of Object.entries(BROKEN_LOGS)) {
  Deno.test(`calls go on while standard error is ${name}`, async () => {
    using workspace = new Workspace(KEYS);
    await using gateway = await serveBy(script, workspace);
    for (let count = 0; count < 12; count++) assert(await echo(workspace, "x".repeat(500_000)));
    const metrics = await (await fetch(`${workspace.internalUrl}/metrics`)).text();
    assert(/^flowgate_log_lines_dropped_total [1-9]/m.test(metrics), metrics);
    workspace.write("flowgate.yaml", "not: [valid");
    gateway.signal("SIGHUP");
    assert(await echo(workspace));
    assertEquals((await gateway.stop()).code, 0);
  });
}

Deno.test("a reload that is asked for during the start does not end the process", async () => {
  using workspace = new Workspace(KEYS);

  await using gateway = new Child([...flowgateCommand(), "serve"], { cwd: workspace.folder });
  const catchesHangUp = () => {
    const [, mask] = /SigCgt:\s*(\w+)/.exec(Deno.readTextFileSync(`/proc/${gateway.pid}/status`));
    return (BigInt(`0x${mask}`) & 1n) === 1n;
  };
  await until("the first line of the program", catchesHangUp);
  gateway.signal("SIGHUP");
  await gateway.ready(() => echo(workspace));
});
