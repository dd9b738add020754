import { assert, assertFalse, assertStringIncludes } from "assert";
import { Workspace } from "../support/cli.ts";
import { debugAuth } from "../support/config.ts";
import { callTool } from "../support/mcp.ts";

Deno.test("read_file refuses a named pipe, and does not wait for its writer", async () => {
  using workspace = new Workspace({
    servers: { home: { auth: debugAuth(), builtins: { read_file: { root: "docs" } } } },
  });
  const root = `${workspace.folder}/docs`;
  Deno.mkdirSync(root);
  assert(new Deno.Command("mkfifo", { args: [`${root}/fifo`] }).outputSync().success);
  Deno.symlinkSync("fifo", `${root}/to_fifo`);
  await using _gateway = await workspace.serve();

  for (const path of ["fifo", "to_fifo"]) {
    const { text, isError } = await callTool(workspace.mcpUrl(), "read_file", { path });
    assert(isError, path);
    assertStringIncludes(text, "it is not a regular file");
    assertFalse(text.includes(workspace.folder), text);
  }
});
