// An archive on another thread. `node:sqlite` blocks the thread that uses it, and calls must go on.

import { type Problem, ProblemError, problemOf } from "../model.ts";
import type { Archive } from "./archive.ts";

interface Question {
  id: number;
  method: keyof Archive;
  args: unknown[];
}

interface Reply {
  id: number;
  value?: unknown;
  problem?: Problem;
}

export function serveArchive(archive: Archive, port: MessagePort): void {
  port.onmessage = async ({ data: { id, method, args } }: MessageEvent<Question>) => {
    try {
      const value: unknown = await Reflect.apply(archive[method], archive, args);
      port.postMessage({ id, value } satisfies Reply);
    } catch (error) {
      port.postMessage({ id, problem: problemOf(error) } satisfies Reply);
    }
  };
}

export function remoteArchive(port: MessagePort): Archive {
  const waiting = new Map<number, (reply: Reply) => void>();
  let lastId = 0;
  port.onmessage = ({ data }: MessageEvent<Reply>): void => {
    waiting.get(data.id)!(data);
    waiting.delete(data.id);
  };
  const forward = <T>(method: keyof Archive) => async (...args: unknown[]): Promise<T> => {
    const id = ++lastId;
    port.postMessage({ id, method, args } satisfies Question);
    const { value, problem } = await new Promise<Reply>((resolve) => waiting.set(id, resolve));
    if (problem) throw new ProblemError(problem.code, problem.message, problem.fix);
    return value as T;
  };
  return {
    add: forward("add"),
    prune: forward("prune"),
    search: forward("search"),
    linesOf: forward("linesOf"),
    close: forward("close"),
  };
}
