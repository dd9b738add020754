import { startProvider } from "../../tests/support/provider.ts";
import { signIn, Wallet } from "../../tests/support/sign_in.ts";
import { showAdmin, showFamily } from "./calls.ts";
import type { Door } from "./door.ts";

/**
 * A real OpenID provider at which clients register themselves, with an account for each of the
 * demo's groups.
 */
export async function providerDoor(): Promise<Door> {
  const provider = await startProvider({
    registration: true,
    accounts: { family: ["family"], admin: ["admin"] },
  });
  return {
    auth: { issuer: provider.issuer },
    async showCalls(url) {
      for (const [account, show] of Object.entries({ family: showFamily, admin: showAdmin })) {
        await using client = await signIn(url, new Wallet({ account }));
        console.log(
          `\n=== Turned away with 401, then signed in at ${provider.issuer} as "${account}" ===`,
        );
        await show(client);
      }
    },
    instructions: (url) =>
      `claude mcp add --transport http demo ${url}
Then type /mcp in Claude Code, authenticate, and choose "family" in the browser. Ask it to add wine to the list.
Authenticate again as "admin", and ask again.`,
    [Symbol.asyncDispose]: () => provider[Symbol.asyncDispose](),
  };
}
