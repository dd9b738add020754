// Starts the worker with only the permissions that its job needs.

import type { Permissions } from "../../config/permissions.ts";
import { EXIT_FAILED } from "../command.ts";
import { printError } from "../output.ts";
import type { Exit, Job, Order } from "./messages.ts";

export interface RunningWorker {
  send(order: Order): void;
  /**
   * The exit status. A worker that dies is a failure, so that the process ends and can be
   * restarted.
   */
  exited: Promise<number>;
}

/** A worker that may reach these hosts and use these folders, and may do nothing else. */
export function confined({ net, read, write }: Permissions): WorkerOptions {
  // Whatever is not named is denied. An empty list is spelled as false, so that it cannot be taken
  // for "all".
  const only = (list: string[]): string[] | false => list.length > 0 && list;
  const permissions = { net: only(net), read: only(read), write: only(write) };
  return { type: "module", name: "gateway", deno: { permissions } };
}

/**
 * The binary's own permissions cannot know the user's hosts, so all that faces a caller runs in
 * here.
 */
export function startWorker(job: Job, permissions: Permissions): RunningWorker {
  const worker = new Worker(new URL("./main.ts", import.meta.url), confined(permissions));
  Deno.permissions.revokeSync({ name: "write" });
  const exited = new Promise<number>((resolve) => {
    worker.onmessage = ({ data }: MessageEvent<Exit>): void => resolve(data.status);
    worker.onerror = (event): void => {
      event.preventDefault();
      printError(`The gateway stopped on an error of its own: ${event.message}`);
      resolve(EXIT_FAILED);
    };
  });
  worker.postMessage(job);
  return { exited, send: (order) => worker.postMessage(order) };
}
