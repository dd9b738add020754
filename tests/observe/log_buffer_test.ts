import { assertEquals } from "assert";
import { Log } from "../../src/observe/log.ts";
import { LogBuffer, MAX_BUFFERED_CHARACTERS } from "../../src/observe/log_buffer.ts";

Deno.test("lines wait up to the limit while writes fail, and the rest are counted", async () => {
  let isFull = true;
  let written = "";
  const buffer = new LogBuffer((bytes) => {
    if (isFull) return Promise.reject(new Error("No space left on device"));
    written += new TextDecoder().decode(bytes.subarray(0, 100_000));
    return Promise.resolve(Math.min(bytes.length, 100_000));
  });
  const log = new Log({
    format: "text",
    level: "info",
    now: () => 0,
    write: (line) => buffer.add(line),
  });
  const message = "x".repeat(1024 - "00:00:00 INFO  \n".length);
  const fitting = MAX_BUFFERED_CHARACTERS / 1024;
  for (let line = 0; line < fitting; line++) log.info(message);
  assertEquals(log.dropped, 0);
  log.info("one more");
  await buffer.flush(20);
  log.audit("call", {});
  assertEquals([log.dropped, written], [2, ""]);

  isFull = false;
  await buffer.flush(30_000);
  log.info("back");
  await buffer.flush(30_000);
  const lines = written.trimEnd().split("\n");
  assertEquals(lines.filter((line) => line.endsWith(message)).length, fitting);
  assertEquals(lines.slice(fitting).map((line) => line.slice(9).replace(/,.* lines/, " lines")), [
    "INFO  back",
    "ERROR Log lines were dropped lines=2",
  ]);
});
