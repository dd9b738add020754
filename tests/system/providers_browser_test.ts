// A real browser signs in at a provider on another site, without script.

import { assertEquals, assertStringIncludes } from "assert";
import { inspect, launchBrowser } from "../support/browser.ts";
import { signInKeys, startHousehold } from "../support/household.ts";
import { startProvider, WEB_CLIENT } from "../support/provider.ts";
import { GITHUB_APP, GitHubStandIn } from "../support/provider_stand_ins.ts";
import { storeTest } from "../support/store.ts";

storeTest("a person signs in at a provider in a browser", async (store, t) => {
  const keys = signInKeys(store.place);
  const accounts = { ann: ["staff"], eve: ["sales"] };
  const webRedirects = [`${keys.publicUrl}/oauth/callback/work`];
  await using oidc = await startProvider({ accounts, webRedirects });
  await using gitHub = new GitHubStandIn();
  const providers = {
    work: {
      kind: "oidc",
      name: "Acme",
      issuer: oidc.issuer,
      ...WEB_CLIENT,
      admit: { staff: "family" },
    },
    github: { kind: "github", url: gitHub.url, ...GITHUB_APP },
  };
  await using home = await startHousehold(store, { ...keys, signIn: { providers } });
  await using browser = await launchBrowser();
  const open = async (url, javaScriptEnabled) => {
    const page = await (await browser.newContext({ javaScriptEnabled })).newPage();
    await page.goto(url);
    return Object.assign(page, { press: (name) => page.getByRole("button", { name }).click() });
  };

  await t.step("is turned away, and then goes on to consent with another account", async () => {
    const app = home.app();
    await app.register();
    const page = await open(app.authorizeUrl(), false);
    await page.press("Continue with Acme");
    await page.press("Sign in as eve");
    assertStringIncludes(await page.getByRole("alert").first().innerText(), "has no access here");
    await inspect(page, "not-admitted");
    await page.press("Continue with Acme");
    await page.press("Sign in as ann");
    assertEquals(await page.locator("h1").innerText(), "Connect this app to Home?");
    await page.goto(`${home.origin}/account`);
    await inspect(page, "account-admitted");
  });

  await t.step("links an account by invitation", async () => {
    gitHub.account = { id: 7, login: "octo-cy" };
    const page = await open(await home.invite("Cyrus"), true);
    await inspect(page, "invitation-providers");
    await page.press("Continue with GitHub");
    await page.getByText("As octo-cy").waitFor();
    await inspect(page, "account-linked");
    await page.press("Sign out");
    await inspect(page, "sign-in-providers");
    await page.press("Continue with GitHub");
    assertStringIncludes(await page.locator("h1").innerText(), "Cyrus");
  });
});
