import type { Config } from "../../src/config/config.ts";
import { ConfigError } from "../../src/config/problem.ts";
import { parseConfig } from "../../src/config/parse.ts";
import type { JsonObject } from "../../src/model.ts";
import { SECRET } from "./node_red.ts";
import { freePort } from "./process.ts";

export const DEBUG_TOKEN = "a-debug-token-for-tests-0123456789abcdef";

/** A server's `auth` block for a caller with these groups. */
export function debugAuth(
  groups: readonly string[] = ["admin"],
  debugToken: string = DEBUG_TOKEN,
): JsonObject {
  return { debugToken, debugGroups: groups };
}

export function nodeRedBlock({ url }: { url: string }, more: JsonObject = {}): JsonObject {
  return { url, secret: SECRET, pollSeconds: 0.2, ...more };
}

/**
 * Adds free ports, and a server `home` behind the debug token if there is none. JSON is YAML, so
 * this can be saved.
 */
export function configFile(keys: JsonObject = {}): JsonObject {
  return {
    listen: `127.0.0.1:${freePort()}`,
    servers: { home: { auth: debugAuth() } },
    ...keys,
    internal: { listen: `127.0.0.1:${freePort()}`, ...keys["internal"] as JsonObject | undefined },
  };
}

/** The same parsing and checks as a file gets. */
export function checkedConfig(file: JsonObject): Config {
  const sources = { env: () => undefined, file: (path: string) => Deno.readTextFileSync(path) };
  const { config, problems } = parseConfig(JSON.stringify(file), sources, {});
  if (!config || problems.length > 0) throw new ConfigError("the test's configuration", problems);
  return config;
}
