/** Real Chromium, and Node-RED's editor in it. */
import { type Browser, chromium, type Page } from "playwright-core";
import { findProgram, PROGRAMS } from "./programs.ts";

export function launchBrowser(...flags: string[]): Promise<Browser> {
  const executablePath = findProgram(PROGRAMS.chromium);
  if (!executablePath) {
    throw new Error("Chromium was not found. Install it, or set CHROMIUM to its path.");
  }
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

/** Opens Node-RED's editor, at a tab if one is named, and waits until it has drawn the flows. */
export async function openEditor(browser: Browser, url: string, tab?: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1500, height: 1000 } });
  await page.goto(tab ? `${url}/#flow/${tab}` : url);
  await page.waitForSelector("#red-ui-loading-progress", { state: "hidden" });
  await page.waitForSelector(".red-ui-flow-node-group", { state: "attached" });
  return page;
}

/** Checks that a page fits a phone. With SCREENSHOTS set to a folder, it is also saved there. */
export async function inspect(page: Page, name: string): Promise<void> {
  const folder = Deno.env.get("SCREENSHOTS");
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 800 });
    const needed = await page.evaluate<number>("document.documentElement.scrollWidth");
    if (needed > width) throw new Error(`${name} needs ${needed} pixels, and has ${width}.`);
    for (const colorScheme of folder ? ["dark", "light"] as const : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: `${folder}/${name}-${width}-${colorScheme}.png`,
        fullPage: true,
      });
    }
  }
}
