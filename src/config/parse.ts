import { parse as parseYaml } from "yaml";
import type { z } from "zod";
import { isJsonObject, messageOf } from "../model.ts";
import { type Config, withDefaults } from "./config.ts";
import { findInconsistencies, type Needs } from "./consistency.ts";
import type { Fault, KeyPath } from "./problem.ts";
import { fileSchema } from "./schema.ts";
import { describeUnknownKey } from "./values.ts";
import { expandVariables, type Sources } from "./variables.ts";

export interface ParsedConfig {
  /** With faults, this is what remains without the faulty keys: good for finding more faults, never for serving. */
  config: Config | undefined;
  faults: Fault[];
}

/** Turns the text of a configuration file into a configuration, or into all of its faults at once. */
export function parseConfig(text: string, sources: Sources, needs: Needs): ParsedConfig {
  const faults: Fault[] = [];
  let tree: unknown;
  try {
    tree = expandVariables(parseYaml(text.replace(/\r\n?/g, "\n"), { schema: "failsafe" }), sources, faults) ?? {};
  } catch (error) {
    return { config: undefined, faults: [{ path: [], message: describeSyntaxError(error) }] };
  }

  const variableFaults = [...faults];
  let result = fileSchema.safeParse(tree);
  for (const fault of (result.error?.issues ?? []).map(toFault)) {
    if (!variableFaults.some(({ path }) => overlap(path, fault.path))) faults.push(fault);
  }
  // Set the faulty keys aside, so that the checks between keys can run in the same pass.
  while (!result.success && result.error.issues.filter(({ path }) => remove(tree, path as KeyPath)).length > 0) {
    result = fileSchema.safeParse(tree);
  }
  if (!result.success) return { config: undefined, faults };

  const config = withDefaults(result.data);
  const keyFaults = [...faults];
  for (const { path, message, restsOn = [] } of findInconsistencies(config, needs)) {
    const followsFromAnother = keyFaults.some((fault) => [path, ...restsOn].some((key) => overlap(key, fault.path)));
    if (!followsFromAnother) faults.push({ path, message });
  }
  return { config, faults };
}

/** Only the cause and the place are kept. A tag, and what follows a colon or the first line, may quote a secret. */
function describeSyntaxError(error: unknown): string {
  const cause = messageOf(error).split("\n")[0]!.replace(/:.*?( at line \d+, column \d+)?:?$/, "$1").replace(
    /!\S+/g,
    "!…",
  );
  return `is not valid YAML: ${cause}. Indent with spaces, name each key once, and put quotes around a value ` +
    "that starts with a symbol such as ! or *, holds a colon and a space, or is a ${…} inside brackets.";
}

function toFault(issue: z.core.$ZodIssue): Fault {
  const path = issue.path as KeyPath;
  const unknownKey = issue.code === "custom" && issue.params;
  return { path, message: unknownKey ? describeUnknownKey(String(path.at(-1)), unknownKey) : issue.message };
}

/** Whether one path lies within the other. */
function overlap(a: KeyPath, b: KeyPath): boolean {
  return a.every((step, index) => index >= b.length || b[index] === step);
}

/** Removes the key at `path`, or the nearest key above it that exists. */
function remove(tree: unknown, [key, ...rest]: KeyPath): boolean {
  if (key === undefined || !isJsonObject(tree) || !Object.hasOwn(tree, key)) return false;
  return remove(tree[key], rest) || delete tree[key];
}
