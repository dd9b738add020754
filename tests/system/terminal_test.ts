import { assertMatch } from "assert";
import { flowgateCommand, Workspace } from "../support/cli.ts";
import { debugAuth } from "../support/config.ts";

// util-linux's `script` gives a command a terminal.
Deno.test("the program logs text to a terminal", async () => {
  using workspace = new Workspace({
    servers: { home: { auth: debugAuth(), builtins: { echo_tool: {} } } },
  });
  const request = {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "echo_tool" },
  };
  workspace.write("request.json", `${JSON.stringify(request)}\n`);
  const command = `${flowgateCommand().map((word) => `'${word}'`).join(" ")} stdio < ` +
    "request.json";
  const options = {
    args: ["--quiet", "--command", command, "/dev/null"],
    cwd: workspace.folder,
  };
  const { stdout } = await new Deno.Command("script", options).output();
  assertMatch(
    new TextDecoder().decode(stdout),
    /^\d\d:\d\d:\d\d AUDIT call server=home kind=tool tool=echo_tool /m,
  );
});
