// `read_file`: reads a file under one folder.

import { isAbsolute, join, normalize, relative, sep } from "node:path";
import type { Answer } from "../../model.ts";
import type { Builtin } from "./builtin.ts";

export interface ReadFileOptions {
  /** A real path: absolute, with no link in it. */
  root: string;
  maxBytes: number;
}

/**
 * Its message is fit for the caller. The system's own errors are not, as they quote the host's
 * paths.
 */
class Unreadable extends Error {}

export function readFileTool({ root, maxBytes }: ReadFileOptions): Builtin {
  return {
    description: `Returns a text file of up to ${maxBytes} bytes from this server's folder.`,
    schema: {
      type: "object",
      properties: {
        path: {
          type: "string",
          minLength: 1,
          maxLength: 1024,
          description: "Relative to the folder, such as notes/today.md.",
        },
      },
      required: ["path"],
      additionalProperties: false,
    },
    async run({ path }): Promise<Answer> {
      try {
        const text = await readRegularFile(await resolveInside(root, String(path)), maxBytes);
        return { as: "result", payload: text, emptyMessage: "The file is empty." };
      } catch (error) {
        const cause = error instanceof Unreadable ? error.message : "the gateway could not open it";
        return { as: "error", message: `Cannot read ${JSON.stringify(path)}: ${cause}.` };
      }
    },
  };
}

function leadsOut(path: string): boolean {
  return isAbsolute(path) || path.split(sep)[0] === "..";
}

/**
 * The worker's read permission follows links out of the root, so it cannot stand in for these
 * checks.
 */
async function resolveInside(root: string, path: string): Promise<string> {
  // Also a path that would come back in, since its success would confirm a guess at where the root
  // is.
  if (leadsOut(normalize(path))) {
    throw new Unreadable(
      "the path must stay inside the folder. Give a relative one that does not climb out of it",
    );
  }
  const real = await Deno.realPath(join(root, path)).catch(() => undefined);
  // One answer for both, or a link to a folder would tell which files exist beyond it.
  if (real === undefined || leadsOut(relative(root, real))) {
    throw new Unreadable("there is no such file inside the folder");
  }
  return real;
}

async function readRegularFile(path: string, maxBytes: number): Promise<string> {
  // Before opening it: that alone would hang on a FIFO.
  const seen = await Deno.lstat(path);
  if (!seen.isFile) {
    throw new Unreadable(seen.isDirectory ? "it is a folder" : "it is not a regular file");
  }
  if (seen.size > maxBytes) {
    throw new Unreadable(`it is ${seen.size} bytes, and read_file.maxBytes is ${maxBytes}`);
  }

  const file = await Deno.open(path);
  try {
    const opened = await file.stat();
    if (opened.dev !== seen.dev || opened.ino !== seen.ino) {
      throw new Unreadable("it was just replaced. Try again");
    }
    return asText(await readStart(file, seen.size));
  } finally {
    file.close();
  }
}

/** No more than the size that was checked, even of a file that is growing. */
async function readStart(file: Deno.FsFile, size: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(size);
  let filled = 0;
  while (filled < size) {
    const count = await file.read(bytes.subarray(filled));
    if (count === null) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

function asText(bytes: Uint8Array): string {
  try {
    if (!bytes.includes(0)) return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    // Refused below.
  }
  throw new Unreadable("it is not UTF-8 text");
}
