import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { MAX_GROUPS, MAX_TOOLS } from "../../src/console/matrix.ts";
import { MAX_PROBLEMS } from "../../src/console/problems.ts";
import { RECENT_ROWS } from "../../src/observe/activity.ts";
import { launchBrowser } from "../support/browser.ts";
import { DEBUG_TOKEN, debugAuth, nodeRedBlock } from "../support/config.ts";
import { tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc, toolNames } from "../support/mcp.ts";
import { SECRET, startNodeRed } from "../support/node_red.ts";
import { statusOf } from "../support/process.ts";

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
    internal: { token: TOKEN },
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
  const page = await browser.newPage();
  const complaints = [];
  const requested = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("request", (request) => requested.push(request.url()));
  const response = await page.goto(gateway.internalUrl);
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

  await t.step(
    "it is one request, under a policy that allows no script, and holds no secret",
    async () => {
      assertEquals([requested, complaints], [[`${gateway.internalUrl}/`], []]);
      assertMatch(
        response.headers()["content-security-policy"],
        /^default-src 'none'; style-src 'nonce-\w+'; img-src data:;/,
      );
      const source = await response.text();
      for (
        const secret of [
          SECRET,
          DEBUG_TOKEN,
          TOKEN,
          token,
          "a-mistyped-token",
          "a-private-argument",
        ]
      ) {
        assertFalse(source.includes(secret), secret);
      }
      assertEquals(await statusOf(`${gateway.url}/`), 404);
    },
  );

  await t.step("text from flows, callers and the configuration stays text", async () => {
    assertEquals(await page.locator("img, script").count(), 0);
    for (
      const place of [".tabs", "#problems", ".matrix thead", ".matrix tbody", "#calls", "#refusals"]
    ) {
      assertStringIncludes((await texts(place))[0], MARKUP);
    }
    assertEquals(
      await page.locator(
        `td[title=${JSON.stringify(`denied: it needs one of the tool groups [${MARKUP}]`)}]`,
      ).count(),
      2,
    );
  });

  await t.step("the matrix agrees with what each group's token is really offered", async () => {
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

  await t.step("calls and refusals are listed newest first, with their reasons", async () => {
    assertEquals(await texts("#calls .tag"), ["error", "ok"]);
    assertEquals((await texts("#calls .who"))[1], `on home, by ${MARKUP} with app\\u202e`);
    assertEquals(await texts("#refusals .tag"), ["opaque", "unknown", "denied"]);
    assertEquals((await texts("#refusals li p"))[2], "it needs one of the tool groups [media]");
  });

  await t.step("the plots put each call in its minute", async () => {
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

  await t.step("it fits wide and narrow, and its text has contrast in light and dark", async () => {
    for (const colorScheme of ["light", "dark"]) {
      for (const width of [1280, 320]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const seen = await page.evaluate(measure);
        assertEquals([seen.width, seen.isDark, seen.columns], [
          width,
          colorScheme === "dark",
          width > 960 ? 2 : 1,
        ]);
        assert(
          seen.leastContrast >= 4.5,
          `the contrast in ${colorScheme} is ${seen.leastContrast}`,
        );
      }
    }
    await page.setViewportSize({ width: 1280, height: 800 });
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
      "asks approval",
      "scope write",
      "not in allow",
    ]);
    await page.locator(".connect pre").nth(2).click();
    const selected = await page.evaluate(() => getSelection().toString());
    assertEquals(
      selected.trim(),
      `codex mcp add work --url ${gateway.mcpUrl("work")} --oauth-client-id mcp`,
    );
    assertEquals(await statusOf(`${gateway.internalUrl}/?server=absent`), 404);
  });

  await t.step("it reloads itself only when asked", async () => {
    const live = await fetch(await page.getByText("Keep reloading").evaluate((link) => link.href), {
      method: "HEAD",
    });
    assertEquals(response.headers()["refresh"], undefined);
    assertEquals(live.headers.get("refresh"), "5; url=?server=work&live");
  });

  await t.step("a tool's link selects its node in the editor", async () => {
    await page.getByRole("link", { name: "films" }).click();
    await page.waitForFunction(() =>
      globalThis.RED?.view?.selection().nodes?.[0]?.id === "in_films"
    );
    gateway.reload({
      nodeRed: nodeRedBlock(nodeRed, { editorUrl: "https://editor.example/admin" }),
    });
    await page.goto(gateway.internalUrl);
    const href = await page.getByRole("link", { name: "films" }).getAttribute("href");
    assertEquals(href, "https://editor.example/admin/#node/in_films");
  });

  await t.step("traffic leaves the plots after an hour", async () => {
    for (const [minutes, expected] of [[59, "1"], [60, "0"]]) {
      minutesLater = minutes;
      await page.reload();
      assertEquals((await texts("#rate b")).slice(0, 2), [expected, "1"]);
    }
  });

  await t.step("every table stops at its bound", async () => {
    const some = (length, name) => {
      return Array.from(
        { length },
        (_, index) => tool(name + index, { server: "home", groups: `g${index}` })[0],
      );
    };
    await nodeRed.deploy([...tab(), ...some(MAX_TOOLS + 3, "t"), ...some(MAX_PROBLEMS, "bad ")]);
    await gateway.gateway.refresh();
    for (let call = 0; call <= RECENT_ROWS; call++) {
      await rpc(url, "tools/call", { name: `made_up_${call}` });
    }
    await page.reload();
    const counts = [
      ".matrix tbody tr",
      ".matrix thead th",
      "#problems li",
      "#refusals li",
      "#calls li",
    ];
    assertEquals(
      await Promise.all(counts.map((selector) => page.locator(selector).count())),
      [MAX_TOOLS, MAX_GROUPS + 2, MAX_PROBLEMS, RECENT_ROWS, 2],
    );
    const names = await texts("#refusals .name");
    assertEquals([names[0], names.at(-1)], [`made_up_${RECENT_ROWS}`, "made_up_1"]);
    assertMatch((await texts(".access .note"))[0], /^3 more tools are not shown/);
    assertEquals((await page.evaluate(measure)).width, 1280);
  });

  await t.step("Node-RED and a provider that are away come first among the problems", async () => {
    await Promise.all([nodeRed.stop(), issuer.stop()]);
    await gateway.gateway.start();
    await rpc(url, "tools/list", {}, {
      token: await issuer.token({ exp: 2 ** 32 }, { kid: "new" }),
    });
    await page.reload();
    const [first, second] = await texts("#problems li");
    assertMatch(first, /^down Node-RED cannot be reached/);
    assertStringIncludes(second, `down The keys of ${issuer.url} could not be fetched`);
    assertEquals(await page.locator(".matrix tbody tr").count(), MAX_TOOLS);
  });
});

/** Runs in the page. Contrast is WCAG's ratio, between each text and the layers behind it. */
function measure() {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => {
      return value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const hasText = ({ childNodes }) =>
    [...childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const contrasts = [...document.body.querySelectorAll(":not(title)")].filter(hasText).map(
    (element) => {
      const pair = [luminance(behind(element)), luminance([getComputedStyle(element).color])];
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    },
  );
  return {
    width: document.documentElement.scrollWidth,
    columns:
      new Set([...document.querySelectorAll(".plot")].map(({ offsetLeft }) => offsetLeft)).size,
    isDark: luminance(behind(document.body)) < 0.5,
    leastContrast: Math.min(...contrasts),
  };
}
