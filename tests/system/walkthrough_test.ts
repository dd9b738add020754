import { assert, assertEquals, assertStringIncludes } from "assert";
import { flowgateCommand } from "../support/cli.ts";
import { textOf } from "../support/mcp.ts";
import { ROOT } from "../support/process.ts";

Deno.test("the walk-through prints its six cases", async () => {
  const args = [`${ROOT}examples/stdio/walkthrough.sh`, ...flowgateCommand()];
  const { success, stdout } = await new Deno.Command("sh", { args }).output();
  assert(success);
  const output = new TextDecoder().decode(stdout);
  const answers = [...output.matchAll(/^\d\. .+\n> .+\n< (.+)$/gm)].map(([, frame]) =>
    JSON.parse(frame)
  );
  assertEquals(answers.map(({ id }) => id), [1, 2, 3, 4, 5, 6]);
  const [list, read, escape, ...refused] = answers;
  assertEquals(list.result.tools.map(({ name }) => name), ["read_file"]);
  assertEquals(textOf(read.result), "Hello from the shared folder.\n");
  assertEquals(escape.result.isError, true);
  assertStringIncludes(textOf(escape.result), "must stay inside the folder");
  assertEquals(refused.map(({ error }) => error.code), [-32602, -32602, -32601]);
  assertStringIncludes(refused[0].error.message, "Unknown tool: echo_tool");
  assertStringIncludes(refused[1].error.message, "path");
});
