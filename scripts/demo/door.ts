import type { JsonObject } from "../../src/model.ts";
import { randomSecret } from "../../src/net/secret.ts";
import { connect } from "../../tests/support/mcp.ts";
import { showFamily } from "./calls.ts";
import type { Workspace } from "../../tests/support/cli.ts";
import { freePort } from "../../tests/support/process.ts";

/** A way into the demo's server. */
export interface Door extends AsyncDisposable {
  /** The server's `auth` block. */
  auth: JsonObject;
  /** Its top-level keys. */
  keys?: JsonObject;
  /** Comes in this way and makes a few calls. Throws if an answer is wrong. */
  showCalls(url: string): Promise<void>;
  /** How Claude Code comes in. */
  instructions(url: string, workspace: Workspace): string | Promise<string>;
}

/** A debug token for a quick look, and built-in sign-in to try in a browser. */
export function ownDoor(): Door {
  const debugToken = randomSecret();
  const port = freePort();
  // Browsers refuse passkeys on an IP address.
  const publicUrl = `http://localhost:${port}`;
  return {
    keys: { listen: `127.0.0.1:${port}`, publicUrl, store: "data" },
    auth: { signIn: true, debugToken, debugGroups: ["family"] },
    async showCalls(url) {
      await using client = await connect(url, { token: debugToken });
      await showFamily(client);
    },
    async instructions(url, workspace) {
      const invitation = await workspace.run(["people", "add", "you", "--groups", "family,admin"]);
      if (invitation.code !== 0) throw new Error(invitation.stderr);
      return `claude mcp add --transport http demo ${url} --header "Authorization: Bearer ${debugToken}"

Or sign in as a person would. Open this invitation, and follow the page:
${invitation.stdout.trim()}`;
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}
