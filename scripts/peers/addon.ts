// The add-on's image with real Home Assistant, in Chromium. Only the Supervisor is a stand-in.

import { assertEquals, assertStringIncludes } from "assert";
import * as z from "zod";
import { Supervisor } from "../../src/cli/addon/supervisor.ts";
import {
  CERTIFICATE_NAME,
  HOST,
  Installation,
  PUBLIC_URL,
} from "../../tests/packages/addon_support.ts";
import { LOGIN_OPTIONS } from "../../tests/support/addon.ts";
import { inspect, launchBrowser } from "../../tests/support/browser.ts";
import { INGRESS_TOKEN } from "../../tests/support/supervisor.ts";
import { through, toolsAfter } from "./person.ts";
import { startHomeAssistant } from "./programs.ts";

Deno.test("the add-on with real Home Assistant", async (t) => {
  await using home = new Installation();
  const { supervisor } = home;
  await using ha = await startHomeAssistant({ url: supervisor.url, host: HOST });
  const token = (await ha.process.waitFor("supervisor token")).split(" ").at(-1);
  supervisor.describeCore(ha.url);
  supervisor.core = { url: ha.url, token };
  const users = await new Supervisor(supervisor.url, supervisor.token)
    .askCore("config/auth/list", z.any());
  await home.certify();
  await home.startNodeRed();
  const options = { public_url: PUBLIC_URL, certificate_name: CERTIFICATE_NAME, ...LOGIN_OPTIONS };
  const addon = await home.start(options);
  await using browser = await launchBrowser();

  /** Framed as on the add-on's page. Off loopback, plain HTTP gets no Sec-Fetch-Site, as at home. */
  async function panelOf(name) {
    const origin = ha.url.replace("127.0.0.1", HOST);
    const page = await browser.newPage();
    const value = supervisor.openSession(users.find(({ username }) => username === name).id);
    await page.context().addCookies([{ name: "ingress_session", value, url: origin }]);
    const source = `/api/hassio_ingress/${INGRESS_TOKEN}/`;
    const body = `<body style="margin: 0">
      <iframe src="${source}" style="border: 0; width: 100%; height: 99vh"></iframe>`;
    await page.goto(`${origin}/robots.txt`);
    await page.evaluate((markup) => document.documentElement.innerHTML = markup, body);
    return { page, frame: page.frameLocator("iframe") };
  }

  await t.step("finds its address, and signs people in there", async () => {
    const target = { serverUrl: `${PUBLIC_URL}/mcp/home` };
    const toolsOf = (name) => toolsAfter(browser, target, through("Home Assistant", name));
    assertEquals([await toolsOf("ada"), await toolsOf("kim")], [["greet"], []]);
  });

  await t.step("an administrator changes something in the framed console", async () => {
    const { page, frame } = await panelOf("ada");
    await frame.getByText("Node-RED is up").waitFor();
    await frame.getByText("Checking…").waitFor({ state: "detached" });
    await inspect(page, "addon-overview");
    await frame.getByRole("link", { name: "People" }).click();
    await frame.getByRole("link", { name: "Invite" }).click();
    const form = frame.locator("form", { has: frame.locator("[name=action][value=add]") });
    await form.locator("[name=name]").fill("guest");
    await form.getByRole("button").click();
    assertStringIncludes(await frame.locator("#secret").innerText(), `${PUBLIC_URL}/invite/`);
    await addon.waitFor("user=ada");
  });

  await t.step("another user is turned away", async () => {
    const { frame } = await panelOf("kim");
    await frame.getByText("Only administrators of Home Assistant").waitFor();
  });
});
