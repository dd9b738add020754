import type { JsonObject } from "../../src/model.ts";
import { randomSecret } from "../../src/net/secret.ts";
import { connect } from "../../tests/support/mcp.ts";
import { showFamily } from "./calls.ts";

/** A way into the demo's server. */
export interface Door extends AsyncDisposable {
  /** The server's `auth` block. */
  auth: JsonObject;
  /** Comes in this way and makes a few calls. Throws if an answer is wrong. */
  showCalls(url: string): Promise<void>;
  /** How Claude Code comes in. */
  instructions(url: string): string;
}

export function debugTokenDoor(): Door {
  const debugToken = randomSecret();
  return {
    auth: { debugToken, debugGroups: ["family"] },
    async showCalls(url) {
      await using client = await connect(url, { token: debugToken });
      await showFamily(client);
    },
    instructions: (url) =>
      `claude mcp add --transport http demo ${url} --header "Authorization: Bearer ${debugToken}"`,
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
