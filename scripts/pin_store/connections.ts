// People whom a provider admits, and people's own accounts at other services.

import { HOUR_MS } from "../../src/net/time.ts";
import { pasteToken } from "../../tests/support/connections.ts";
import { callTool } from "../../tests/support/mcp.ts";
import type { Visitor } from "../../tests/support/visitor.ts";
import type { Site } from "./site.ts";

const PASTED_TOKEN = "the-jellyfin-token-of-ada";

export async function addConnections(site: Site): Promise<object> {
  const { home, provider, ada, client } = site;

  // Her token is renewed before it ends, and the service refuses that.
  const fay = await home.member("fay", ["family"]);
  await visitProvider(site, fay, "Connect Home Assistant", "fay");
  const refusedToken = await home.tokenOf(fay);
  provider.tokens.clear();
  home.skippedMs += HOUR_MS / 2;
  await callTool(client.url, "lights", {}, { token: refusedToken });
  home.skippedMs -= HOUR_MS / 2;

  await pasteToken(ada, PASTED_TOKEN);
  await client.call("films");
  await visitProvider(site, ada, "Connect Home Assistant", "ada");

  const [admitted, unchecked] = [home.visitor(), home.visitor()];
  await visitProvider(site, admitted, "Continue with Home Assistant", "admitted");
  await visitProvider(site, unchecked, "Continue with Cabin", "unchecked");
  return {
    pastedToken: PASTED_TOKEN,
    refusedToken,
    admittedToken: await home.tokenOf(admitted),
    admittedCookies: Object.fromEntries(admitted.cookies),
    uncheckedCookies: Object.fromEntries(unchecked.cookies),
    providerTokens: Object.fromEntries(provider.tokens),
  };
}

/** The button leads to the provider's public address, for which the stand-in answers. */
async function visitProvider(
  { provider }: Site,
  visitor: Visitor,
  button: string,
  id: string,
): Promise<void> {
  provider.account = { id, name: id, is_admin: false };
  const { location } = await visitor.press(await visitor.get("/account"), button);
  const address = provider.url + location!.pathname + location!.search;
  const { headers } = await fetch(address, { redirect: "manual" });
  await visitor.get(headers.get("location")!);
}
