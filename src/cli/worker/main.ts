/**
 * The worker's entry. Its first message is its job; any later one is an order for a running
 * `serve`.
 */
import process from "node:process";
import { describeProblem, ProblemError } from "../../model.ts";
import { EXIT_FAILED } from "../command.ts";
import { createLog, flushLog, printError } from "../output.ts";
import { runCall } from "./call_job.ts";
import type { CallJob, Exit, Job, Order, StdioJob } from "./messages.ts";
import { runServe } from "./serve_job.ts";
import { runStdio } from "./stdio_job.ts";
import { archiveOf } from "../../history/archive.ts";
import { History } from "../../history/history.ts";
import type { Log } from "../../observe/log.ts";

// The worker may read no variable, and libraries that look for one, such as DEBUG, would throw.
process.env = {};

const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;

scope.onmessage = async ({ data: job }: MessageEvent<Job>): Promise<void> => {
  const log = createLog(job.config);
  // One forgotten promise must not end every other call.
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    log.unexpected(event.reason);
  });
  const onOrder = (obey: (order: Order) => void): void => {
    scope.onmessage = ({ data }: MessageEvent<Order>): void => obey(data);
  };

  let status = EXIT_FAILED;
  try {
    if (job.job === "serve") status = await runServe(job, log, onOrder);
    else status = await runLocally(job, log);
  } catch (error) {
    const message = error instanceof ProblemError ? describeProblem(error) : log.unexpected(error);
    await flushLog();
    printError(message);
  }
  await flushLog();
  scope.postMessage({ status } satisfies Exit);
};

/** Their audit lines go to the store too. One that cannot be used stops no call. */
async function runLocally(job: StdioJob | CallJob, log: Log): Promise<number> {
  const { config } = job;
  const options = { log, now: Date.now, limits: () => config.history };
  const { recorder } = new History(archiveOf(config), options);
  if (job.job === "stdio") recorder?.start();
  try {
    return job.job === "stdio" ? await runStdio(job, log) : await runCall(job, log);
  } finally {
    await recorder?.close();
  }
}
