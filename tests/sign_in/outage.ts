// What must hold through any failure of the store.

import { assert, assertEquals } from "assert";
import { HOUR_MS } from "../../src/net/time.ts";
import { until } from "../support/process.ts";

/** `fail` breaks the store, and returns the function that repairs it. `code` is the log's. */
export async function assertOutage(home, code, fail) {
  const app = home.app();
  app.redirectUri = "https://vscode.dev/redirect";
  const ada = await home.member();
  const [used, unused] = [await app.connect(ada), await app.connect(ada)];
  assertEquals(await home.statusOf(used.access_token), 200);

  const repair = await fail();
  try {
    const { status, body, headers } = await app.refresh(used.refresh_token);
    assertEquals([status, body.error, headers.has("retry-after")], [
      503,
      "temporarily_unavailable",
      true,
    ]);
    assertEquals(await home.statusOf(used.access_token), 200, "from memory");
    assert([200, 503].includes(await home.statusOf(unused.access_token)));
    assert(home.gateway.logged(code).some(({ level }) => level === "error"), code);
  } finally {
    await repair();
  }

  await until("the store", async () => await home.statusOf(unused.access_token) === 200);
  // Long past the grace, which would have begun if the failed refresh had retired the token.
  home.skippedMs += HOUR_MS;
  assertEquals((await app.refresh(used.refresh_token)).status, 200);
}
