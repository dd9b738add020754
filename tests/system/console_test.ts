// Overview, Tools and Activity in a real browser, without a store.
import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { MAX_GROUPS } from "../../src/console/tools/matrix.ts";
import { TOOLS_PER_PAGE } from "../../src/console/tools/page.ts";
import { launchBrowser } from "../support/browser.ts";
import { DEBUG_TOKEN, debugAuth, nodeRedBlock } from "../support/config.ts";
import { tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc, toolNames } from "../support/mcp.ts";
import { SECRET, startNodeRed } from "../support/node_red.ts";
import { statusOf } from "../support/process.ts";
import { ADMIN_TOKEN } from "../support/console.ts";

const TOKEN = "an-internal-token:for-tests-0123456789abcdef";
const MARKUP = `a"'><img src=x><script>1</script>&amp;`;

Deno.test("the console in Chromium", async (t) => {
  await using nodeRed = await startNodeRed({
    flows: tab(
      tool("open", { server: "home", description: MARKUP }),
      tool("broken", { server: "home" }, 'throw new Error("no");'),
      tool("films", { server: "home, work", groups: "media", scopes: "write", confirm: "true" }),
      tool("odd", { server: "home", groups: MARKUP, description: "w".repeat(500) }),
      tool("unlisted", { server: "work" }),
      tool(MARKUP, { server: "home" }, "return msg;", "markup"),
    ),
  });
  await using issuer = await startIssuer();
  let minutesLater = 0;
  const started = Date.now();
  await using gateway = await startGateway({
    internal: { token: TOKEN, adminToken: ADMIN_TOKEN },
    log: { arguments: true },
    nodeRed: nodeRedBlock(nodeRed),
    servers: {
      home: { name: MARKUP, auth: issuer.auth(debugAuth()) },
      work: {
        auth: issuer.auth(),
        access: { groups: "staff" },
        allow: "films, echo_tool",
        builtins: { echo_tool: {} },
      },
    },
  }, () => started + minutesLater * 60_000);
  const url = gateway.mcpUrl();
  const token = await issuer.token({ sub: MARKUP, client_id: "app\u202e" });
  await callTool(url, "open", { word: "a-private-argument" }, { token });
  minutesLater = 2;
  await callTool(url, "broken");
  await callTool(url, "films");
  await rpc(url, "tools/call", { name: MARKUP + "x".repeat(500) });
  await rpc(url, "tools/list", {}, { token: "a-mistyped-token" });

  await using browser = await launchBrowser();
  const page = await browser.newPage({
    extraHTTPHeaders: { authorization: `Bearer ${ADMIN_TOKEN}` },
  });
  const complaints = [];
  const requested = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => requested.push(request.url()));
  const open = (path) => page.goto(gateway.internalUrl + path);
  const texts = async (selector) => {
    return (await page.locator(selector).allTextContents()).map((text) =>
      text.replace(/\s+/g, " ").trim()
    );
  };
  const marks = async () =>
    Object.fromEntries(
      await page.$$eval(".matrix tbody tr", (rows) =>
        rows.map((row) => [
          row.querySelector(".name").textContent,
          [...row.querySelectorAll(".mark")].map((mark) => mark.classList[1]),
        ])),
    );

  await t.step("a page loads nothing else, and holds no secret", async () => {
    const secrets = [SECRET, DEBUG_TOKEN, TOKEN, token, "a-mistyped-token", "a-private-argument"];
    for (const path of ["/", "/tools", "/activity"]) {
      // Overview may still be fetching its checks.
      await page.goto("about:blank");
      requested.length = 0;
      const response = await open(path);
      assertEquals([[...new Set(requested)], complaints], [[gateway.internalUrl + path], []]);
      const policy = response.headers()["content-security-policy"];
      assertMatch(policy, /^default-src 'none'; style-src 'nonce-\w+'; img-src data:;/);
      assertMatch(policy, /script-src 'nonce-\w+'; connect-src 'self';/);
      const source = await response.text();
      for (const secret of secrets) assertFalse(source.includes(secret), secret);
      assertEquals(await statusOf(gateway.url + path), 404);
    }
  });

  await t.step("text from flows, callers and the configuration stays text", async () => {
    const query = encodeURIComponent(MARKUP);
    const places = {
      "/": [".card .tabs", "#problems", "#refusals"],
      "/activity": [".events"],
      [`/activity?person=${query}&outcome=${query}&q=${query}`]: ["select"],
      [`/?server=${query}`]: ["main"],
      [`/tools?groups=${query}`]: [".matrix thead"],
      "/tool?name=open": ["main"],
      "/tools": [".card .tabs", ".matrix thead", ".matrix tbody"],
    };
    for (const [path, selectors] of Object.entries(places)) {
      await open(path);
      assertEquals(await page.locator("img, body script").count(), 0);
      for (const place of selectors) assertStringIncludes((await texts(place))[0], MARKUP);
    }
    assertEquals(
      await page.locator(
        `td[title=${JSON.stringify(`denied: it needs one of the tool groups [${MARKUP}]`)}]`,
      ).count(),
      2,
    );
  });

  await t.step("calls and refusals are listed newest first, with their reasons", async () => {
    await open("/activity?outcome=answered");
    assertEquals(await texts(".who"), [`· ${MARKUP} with app\\u202e on home`]);
    await open("/activity");
    assertEquals(await texts(".events li > .tag"), [
      "refused",
      "no such tool",
      "not allowed",
      "failed",
      "answered",
    ]);
    assertEquals(
      (await texts(".events li:nth-child(3) dd"))[0],
      "it needs one of the tool groups [media]",
    );
  });

  await t.step("the plots put each call in its minute", async () => {
    await open("/");
    assertEquals(await texts("#rate .figures span"), ["1 answered", "1 failed", "3 refused"]);
    const minutes = await page.$$eval("#rate rect:not(.hint)", (bars) => {
      return bars.map((bar) => [bar.classList[0], Math.floor(bar.x.baseVal.value / 10)]);
    });
    assertEquals(minutes, [["answered", 57], ["failed", 59], ["refused", 59]]);
    assertMatch(
      await page.locator("#latency .median:not(.latest)[d]").getAttribute("d"),
      /^M575 [\d.]+h0M595 [\d.]+h0$/,
    );
  });

  await t.step("the matrix agrees with what each group's token is really offered", async () => {
    await open("/tools");
    const groups = (await texts(".matrix thead th")).slice(2);
    assertEquals(groups, [MARKUP, "media"]);
    const rows = Object.entries(await marks());
    for (const [column, held] of [[], ...groups.map((group) => [group])].entries()) {
      const offered = await toolNames(url, {
        token: await issuer.token({ groups: held, scope: "write" }),
      });
      assertEquals(
        rows.filter(([, row]) => row[column] === "allowed").map(([name]) => name),
        offered,
      );
    }
  });

  await t.step("another server shows its own list, its allowlist and its lines", async () => {
    await page.getByRole("link", { name: "work", exact: true }).click();
    await page.waitForURL(/server=work/);
    assertEquals(await texts(".matrix thead th"), ["Tool", "no group", "staff", "media"]);
    assertEquals(await marks(), {
      echo_tool: ["denied", "allowed", "denied"],
      films: ["denied", "denied", "partly"],
      unlisted: ["denied", "denied", "denied"],
    });
    assertEquals(await texts(".matrix .tag"), [
      "built in",
      "scope write",
      "asks the user",
      "not in allow",
    ]);
    await open("/?server=work");
    await page.locator(".connect pre").nth(2).click();
    const selected = await page.evaluate(() => getSelection().toString());
    assertEquals(
      selected.trim(),
      `codex mcp add work --url ${gateway.mcpUrl("work")} --oauth-client-id mcp`,
    );
    assertEquals(await statusOf(`${gateway.internalUrl}/?server=absent`), 404);
  });

  await t.step("it reloads itself only when asked, and leaves open what was opened", async () => {
    await page.getByText("Checking…").waitFor({ state: "detached" });
    assertEquals(await page.getAttribute("body", "data-reload"), "never");
    const flows = await nodeRed.flows();
    const bad = Array.from(
      { length: 12 },
      (_, n) => tool("bad", { server: `absent${n}` }, "", `bad${n}`)[0],
    );
    await nodeRed.deploy([...flows.filter(({ id }) => !id.startsWith("flowgate_")), ...bad]);
    await gateway.gateway.refresh();
    complaints.length = 0;
    await page.getByText("Keep reloading").click();
    await page.waitForURL(/server=work&live/);
    await page.locator("#more-problems summary").click();
    await page.evaluate(() => document.querySelector("#problems").dataset.isOld = "");
    await rpc(url, "tools/call", { name: "came_later" });
    await page.getByText("came_later").waitFor();
    assertEquals(await page.locator("#problems:not([data-is-old]) details[open]").count(), 1);
    assertEquals(complaints, []);
  });

  await t.step("a tool's link selects its node in the editor", async () => {
    await open("/tools");
    await page.getByRole("link", { name: "films" }).click();
    await page.getByRole("link", { name: "Show in Node-RED" }).click();
    await page.waitForFunction(() =>
      globalThis.RED?.view?.selection().nodes?.[0]?.id === "in_films"
    );
    gateway.reload({
      nodeRed: nodeRedBlock(nodeRed, { editorUrl: "https://editor.example/admin" }),
    });
    await open("/tool?name=films");
    const href = await page.getByRole("link", { name: "Show in Node-RED" }).getAttribute("href");
    assertEquals(href, "https://editor.example/admin/#node/in_films");
  });

  await t.step("traffic leaves the plots after an hour", async () => {
    for (const [minutes, expected] of [[59, "1"], [60, "0"]]) {
      minutesLater = minutes;
      await open("/");
      assertEquals((await texts("#rate b")).slice(0, 2), [expected, "1"]);
    }
  });

  await t.step(
    "with many tools and groups, none is lost and the headers stay in view",
    async () => {
      const tools = Array.from({ length: TOOLS_PER_PAGE + 3 }, (_, index) => {
        const name = `t${String(index).padStart(3, "0")}`;
        return tool(name, { server: "home", groups: `g${index % (MAX_GROUPS + 1)}` })[0];
      });
      await nodeRed.deploy([...tab(), ...tools]);
      await gateway.gateway.refresh();
      await open("/tools");
      const rows = Object.values(await marks());
      assertEquals([rows.length, rows[0].length], [TOOLS_PER_PAGE, MAX_GROUPS + 2]);
      assert(rows.every((row) => row.filter((mark) => mark === "allowed").length === 1));
      const inView = await page.$eval(".scroll", (box) => {
        box.scrollTo(1e6, 1e6);
        const frame = box.getBoundingClientRect();
        return ["thead th:last-child", "tbody tr:last-child th"].map((selector) => {
          const { top, left } = box.querySelector(selector).getBoundingClientRect();
          return top >= frame.top && left >= frame.left;
        });
      });
      assertEquals(inView, [true, true]);
      await page.getByRole("link", { name: "Next" }).click();
      await page.getByText("201 to 203 of 203").waitFor();

      await page.getByLabel("For a caller in the groups").fill("g60, g1");
      await page.getByLabel("Name or description").fill("T1");
      await page.getByLabel("Show").selectOption("Allowed");
      await page.getByRole("button", { name: "Filter" }).click();
      await page.waitForURL(/show=allowed/);
      assertEquals(Object.keys(await marks()), ["t121", "t123", "t182", "t184"]);
    },
  );

  await t.step("Node-RED and a provider that are away come first among the problems", async () => {
    await Promise.all([nodeRed.stop(), issuer.stop()]);
    await gateway.gateway.start();
    await rpc(url, "tools/list", {}, {
      token: await issuer.token({ exp: 2 ** 32 }, { kid: "new" }),
    });
    await open("/");
    const [first, second] = await texts("#problems li");
    assertMatch(first, /^down Node-RED cannot be reached/);
    assertStringIncludes(second, `down The keys of ${issuer.url} could not be fetched`);
    await open("/tools");
    assertEquals(await page.locator(".matrix tbody tr").count(), TOOLS_PER_PAGE);
  });
});
