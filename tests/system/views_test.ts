// The views in Chromium, under the bridge of MCP Apps and its default policy.

import { assert, assertEquals, assertMatch } from "assert";
import { inspect, launchBrowser } from "../support/browser.ts";
import { Workspace } from "../support/cli.ts";
import { nodeRedBlock } from "../support/config.ts";
import { ADMIN_TOKEN } from "../support/console.ts";
import { resource, tab, tool } from "../support/flows.ts";
import { startIssuer } from "../support/issuer.ts";
import { startNodeRed } from "../support/node_red.ts";
import { until } from "../support/process.ts";
import { httpFlow, READINGS } from "../support/results.ts";
import { startViewHost } from "../support/view_host.ts";

const GIVEN = "msg.payload = msg.payload.rows; return msg;";
/** It speaks the protocol itself, as the manual's example does. */
const OWN_HTML = `<p id="out"></p><script>
  const send = (message) => parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
  onmessage = ({ data: { id, method, params, result } }) => {
    const { theme } = result?.hostContext ?? params ?? {};
    if (theme) document.documentElement.style.colorScheme = theme;
    if (id === 1) send({ method: "ui/notifications/initialized" });
    if (id === 2) out.textContent += " / " + result.content[0].text;
    if (method !== "ui/notifications/tool-result") return;
    out.textContent = params.content[0].text;
    send({ id: 2, method: "tools/call", params: { name: "unlock" } });
  };
  send({ id: 1, method: "ui/initialize", params: {
    protocolVersion: "2026-01-26", appInfo: { name: "door", version: "1" }, appCapabilities: {} } });
</script>`;
const FLOWS = tab(
  tool("readings", { view: "chart", title: "Temperatures" }, READINGS),
  tool("slow", { view: "chart", background: true }, `await sleep(600); ${READINGS}`),
  tool("chart", { view: " Chart " }, GIVEN),
  tool("table", { view: "table" }, GIVEN),
  tool("broken", { view: "table" }, 'throw new Error("The <b>sensor</b> is away");'),
  tool("door", { view: "ui://home/door" }, 'msg.payload = "The door is locked"; return msg;'),
  tool("unlock", { groups: "parents" }),
  resource("ui://home/door", {}, `msg.payload = ${JSON.stringify(OWN_HTML)}; return msg;`),
  httpFlow("/power", "msg.payload = [{ room: 'Hall', watts: 4 }]; return msg;"),
);
const ROOMS = [
  { room: "Kitchen", "last week": "41.5", "this week": 38 },
  { room: "Living room", "last week": "9", "this week": null },
  { room: "Café", "last week": "120", "this week": 96 },
  { room: "Solar roof", "last week": "-60", "this week": -72 },
];
const GAPS = [3, 4, null, 6, null, 5, 4].map((rain, day) => ({ day: `2026-03-0${day + 1}`, rain }));

Deno.test("views", async (t) => {
  await using nodeRed = await startNodeRed({ flows: FLOWS });
  await using issuer = await startIssuer();
  const httpTools = { power: { route: "GET /power", view: "chart" } };
  using workspace = new Workspace({
    nodeRed: nodeRedBlock(nodeRed),
    store: "data",
    internal: { adminToken: ADMIN_TOKEN },
    limits: { waitSeconds: 0.1 },
    servers: { home: { auth: issuer.auth(), pageCharacters: 30_000, httpTools } },
  });
  await using _gateway = await workspace.serve();
  // In a process of its own, a sandboxed frame may run before Playwright has set its locale and zone.
  await using browser = await launchBrowser("--disable-site-isolation-trials");
  await using host = await startViewHost(
    browser,
    workspace.mcpUrl(),
    await issuer.token({ sub: "ada" }),
  );

  const column = (view, n) => view.locator(`.view-rows td:nth-child(${n})`).allTextContents();
  const press = (view, name) => view.getByRole("button", { name }).click();
  /** How many pixels have the colour of the first series. */
  const ink = (view) =>
    view.locator("canvas").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((blue, at) => at % 4 === 2 && blue > 220 && data[at - 2] < 90).length;
    });
  const drawn = (view) => until("the chart", async () => await ink(view) > 5);

  for (
    const [picture, name, rows] of [
      ["lines", "readings", 2_000],
      ["bars", "chart", ROOMS],
      ["gaps", "chart", GAPS],
      ["one-row", "chart", GAPS.slice(0, 1)],
      ["table", "table", ROOMS],
      ["own", "door"],
    ]
  ) {
    await t.step(`${picture}: on a desktop and a phone, light and dark`, async () => {
      await using shown = await host.open(name, { rows });
      const { page, view, errors } = shown;
      if (name === "door" || name === "table") await view.getByText(/locked|Kitchen/).waitFor();
      else await drawn(view);
      for (
        const [width, theme] of [[1000, "light"], [1000, "dark"], [360, "dark"], [360, "light"]]
      ) {
        await page.setViewportSize({ width, height: 480 });
        await page.evaluate(`setTheme("${theme}")`);
        await until(
          "it to fit",
          () =>
            view.locator("html").evaluate((html, width) =>
              html.scrollWidth === width - 32 &&
              (html.querySelector("canvas")?.clientWidth ?? width - 56) === width - 56, width),
        );
        if (name !== "door") {
          const color = () => view.locator("main").evaluate((main) => getComputedStyle(main).color);
          await until(
            "the theme",
            async () => /^rgb\(2\d\d/.test(await color()) === (theme === "dark"),
          );
        }
        const folder = Deno.env.get("SCREENSHOTS");
        if (folder) {
          await page.screenshot({ path: `${folder}/view-${picture}-${width}-${theme}.png` });
        }
      }
      assertEquals(errors, []);
    });
  }

  await t.step(
    "a chart gets every row of a long job, though the host gives it only text",
    async () => {
      await using shown = await host.open("slow", { rows: 20_000 }, { onlyContent: true });
      await drawn(shown.view);
      await press(shown.view, "Show table");
      await shown.view.getByText("20,000 rows").waitFor();
      assertEquals((await column(shown.view, 1))[0], "31 Dec 2025, 19:00:00");
    },
  );

  await t.step("a gap in one room's line is whole, though others are read meanwhile", async () => {
    const rowOf = (room, hour, c) => ({ time: Date.UTC(2026, 2, 1, hour), room, c });
    const hall = [0, 1, 2, 3, 4, 36, 37, 38, 39, 40].map((hour) => rowOf("hall", hour, 20));
    const attic = Array.from({ length: 41 }, (_, hour) => rowOf("attic", hour, 10));
    const inkOf = async (...rows) => {
      await using shown = await host.open("chart", { rows: [...rows, ...attic] });
      await drawn(shown.view);
      return await ink(shown.view);
    };
    const whole = await inkOf(...attic.map((row) => ({ ...row, room: "hall", c: 20 })));
    assert(await inkOf(...hall) < whole / 2);
    assert(await inkOf(hall[0], hall[4], rowOf("hall", 20, null), hall[5], hall[9]) < whole / 2);
  });

  await t.step("an HTTP tool has a chart", async () => {
    await using shown = await host.open("power");
    await drawn(shown.view);
  });

  await t.step("what is no chart says why", async () => {
    for (
      const [name, rows, text] of [
        ["chart", [], "No results found."],
        [
          "chart",
          [{ room: "Hall", state: "on" }],
          /no column after the first, “room”, holds numbers.*Hall/s,
        ],
        ["broken", [], "The <b>sensor</b> is away"],
      ]
    ) {
      await using shown = await host.open(name, { rows });
      await shown.view.locator("main", { hasText: text }).waitFor();
    }
  });

  await t.step("a table sorts numbers as numbers, and filters", async () => {
    await using shown = await host.open("table", { rows: ROOMS });
    const { view } = shown;
    await press(view, "last week");
    assertEquals(await column(view, 2), ["-60", "9", "41.5", "120"]);
    for (const _ of ["up", "down"]) await press(view, "this week");
    assertEquals(await column(view, 3), ["96", "38", "-72", ""]);
    await view.getByLabel("Filter").fill("CAFE");
    assertEquals(await column(view, 1), ["Café"]);
  });

  await t.step("cells stay text, in the table and in its CSV", async () => {
    const cells = ["<img src=x onerror=alert(1)>", "=1+1", "</script>"];
    const rows = cells.map((cell) => ({ "<i>a</i>": cell }));
    await using shown = await host.open("table", { rows });
    await press(shown.view, "Save CSV");
    assertEquals(await column(shown.view, 1), cells);
    const { resource } = await until("the file", () => shown.page.evaluate("globalThis.saved"));
    assertEquals(resource.text, `\ufeff<i>a</i>\r\n${cells[0]}\r\n'=1+1\r\n</script>\r\n`);

    await using unsaved = await host.open("table", { rows }, { saves: false });
    await press(unsaved.view, "Save CSV");
    assert((await unsaved.view.getByLabel("CSV").inputValue()).includes("'=1+1"));
  });

  await t.step("Try shows a built-in view, and never a flow's own", async () => {
    const extraHTTPHeaders = { authorization: `Bearer ${ADMIN_TOKEN}` };
    await using page = await browser.newPage({ extraHTTPHeaders });
    const errors = [];
    page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    await page.goto(`${workspace.internalUrl}/tool?name=readings`);
    await press(page, "Run it");
    await drawn(page);
    await inspect(page, "try-chart");
    await press(page, "Show table");
    await page.getByText("500 rows", { exact: true }).waitFor();
    await inspect(page, "try-table");
    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save CSV")]);
    assertEquals(download.suggestedFilename(), "Temperatures.csv");

    await page.goto(`${workspace.internalUrl}/tool?name=door`);
    await press(page, "Run it");
    await page.getByText("The door is locked").waitFor();
    assertEquals([await page.locator("iframe, #out, .flowgate-view").count(), errors], [0, []]);
  });

  await t.step("a view's own calls pass the gates", async () => {
    await using shown = await host.open("door");
    assertMatch(
      await shown.view.getByText(" / ").textContent(),
      /^The door is locked \/ Access denied to unlock/,
    );
  });
});
