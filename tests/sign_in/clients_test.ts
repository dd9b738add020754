// The official clients, from their first 401 through built-in sign-in to being cut off.

import { assert, assertEquals, assertNotEquals, assertRejects } from "assert";
import { block } from "../../src/auth/accounts/blocks.ts";
import { HOUR_MS } from "../../src/net/time.ts";
import { startHousehold } from "../support/household.ts";
import { textOf } from "../support/mcp.ts";
import { allow, LOOPBACK_REDIRECT } from "../support/oauth_app.ts";
import { until } from "../support/process.ts";
import { signIn, signInV1, Wallet } from "../support/sign_in.ts";
import { storeTest } from "../support/store.ts";

const DOCUMENT = "https://app.example/client.json";
const ECHO = { name: "echo_tool", arguments: { message: "hi" } };

for (const [generation, connect] of [["2.x", signIn], ["1.x", signInV1]]) {
  for (const metadataUrl of [undefined, DOCUMENT]) {
    const way = metadataUrl ? "CIMD" : "registration";
    storeTest(
      `the ${generation} client signs in by ${way}, refreshes, and is cut off`,
      async (store) => {
        await using home = await startHousehold(store, { signIn: { clientHosts: "app.example" } });
        await using host = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
          return Response.json({ client_id: DOCUMENT, redirect_uris: [LOOPBACK_REDIRECT] });
        });
        home.gateway.documents.set(DOCUMENT, `http://127.0.0.1:${host.addr.port}`);
        const ada = await home.member();
        const visit = (url) => allow(ada, url);
        const wallet = new Wallet({ metadataUrl, redirectUrl: LOOPBACK_REDIRECT, visit });
        await using client = await connect(`${home.origin}/mcp/home`, wallet);
        assertEquals(textOf(await client.callTool(ECHO)), "HI");
        assertEquals(wallet.visits[0].searchParams.get("client_id") === DOCUMENT, way === "CIMD");

        const first = wallet.tokens();
        home.skippedMs += HOUR_MS;
        assertEquals(textOf(await client.callTool(ECHO)), "HI");
        assertNotEquals(wallet.tokens().refresh_token, first.refresh_token);
        assertEquals(wallet.visits.length, 1);

        const token = wallet.tokens().access_token;
        await block(home.directory, "ada");
        await until("the block", async () => await home.statusOf(token) === 401, 2);
        await assertRejects(() => client.callTool(ECHO));
        assert(home.gateway.logged('"ada" is blocked').length > 0);
      },
    );
  }
}
