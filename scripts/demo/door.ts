import type { JsonObject } from "../../src/model.ts";
import { randomSecret } from "../../src/net/secret.ts";
import { connect } from "../../tests/support/mcp.ts";
import { showApproval, showFamily, showJob } from "./calls.ts";
import type { Workspace } from "../../tests/support/cli.ts";
import { freePort } from "../../tests/support/process.ts";
import { acceptInvitation } from "../../tests/support/household.ts";

/** A way into the demo's server. */
export interface Door extends AsyncDisposable {
  /** The server's `auth` block. */
  auth: JsonObject;
  /** Its top-level keys. */
  keys?: JsonObject;
  /** Comes in this way and makes a few calls. Throws if an answer is wrong. */
  showCalls(url: string, workspace: Workspace): Promise<void>;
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
    keys: { listen: `127.0.0.1:${port}`, publicUrl },
    auth: { signIn: true, debugToken, debugGroups: ["family"] },
    async showCalls(url, workspace) {
      await using client = await connect(url, { token: debugToken });
      await showFamily(client, "debug-token");
      await showJob(client);
      await showApproval(client, async (link) => {
        const browser = await acceptInvitation(await invite(workspace, "parent", "admin"));
        await browser.press(await browser.get(link), "Approve");
        // Its password is in this repository, so nobody is left with it.
        await workspace.run(["people", "remove", "parent"]);
        return "parent";
      });
    },
    async instructions(url, workspace) {
      const invitation = await invite(workspace, "you", "family,admin");
      return `claude mcp add --transport http demo ${url} --header "Authorization: Bearer ${debugToken}"

Or sign in as a person would. Open this invitation, and follow the page:
${invitation}`;
    },
    [Symbol.asyncDispose]: () => Promise.resolve(),
  };
}

async function invite(workspace: Workspace, name: string, groups: string): Promise<string> {
  const { code, stdout, stderr } = await workspace.run(["people", "add", name, "--groups", groups]);
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}
