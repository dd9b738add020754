import { existsSync } from "node:fs";
import { type Browser, chromium, type Page } from "playwright-core";

/** The Chromium that CHROMIUM names, or the one on PATH. */
function findChromium(): string {
  const folders = Deno.env.get("PATH")?.split(":") ?? [];
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) => {
    return folders.map((folder) => `${folder}/${name}`);
  });
  const found = Deno.env.get("CHROMIUM") ?? candidates.find((path) => existsSync(path));
  if (!found) throw new Error("Chromium was not found. Install it, or set CHROMIUM to its path.");
  return found;
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--disable-gpu", "--disable-quic"],
  });
}

/** Opens Node-RED's editor, at a tab if one is named, and waits until it has drawn the flows. */
export async function openEditor(browser: Browser, url: string, tab?: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1500, height: 1000 } });
  await page.goto(tab ? `${url}/#flow/${tab}` : url);
  await page.waitForSelector("#red-ui-loading-progress", { state: "hidden" });
  await page.waitForSelector(".red-ui-flow-node-group", { state: "attached" });
  return page;
}
