import { assert, assertEquals, assertRejects, assertStringIncludes } from "assert";
import { showAdmin, showFamily } from "../../scripts/demo/calls.ts";
import { launchBrowser } from "../support/browser.ts";
import { textOf } from "../support/mcp.ts";
import { sleep, statusOf } from "../support/process.ts";
import { signIn, Wallet } from "../support/sign_in.ts";
import { startDemo } from "../support/demo.ts";

/** Each process's parent, by process id. */
async function parents() {
  const { stdout } = await new Deno.Command("ps", { args: ["-A", "-o", "pid=", "-o", "ppid="] })
    .output();
  return new Map(
    new TextDecoder().decode(stdout).trim().split("\n").map((row) =>
      row.trim().split(/\s+/).map(Number)
    ),
  );
}

Deno.test("the demo left running", async (t) => {
  const temporary = await Deno.makeTempDir();
  await using demo = startDemo(["--sign-in"], { TMPDIR: temporary });
  await demo.ready(() => demo.output.includes("Ctrl-C"));
  const [, url] = /claude mcp add --transport http demo (\S+)/.exec(demo.output);

  await t.step("a person signs in with a browser, which loads nothing from elsewhere", async () => {
    await using application = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => sleep(600).then(() => new Response("Done")),
    );
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    const hosts = new Set();
    page.on("request", (request) => hosts.add(new URL(request.url()).hostname));
    const walletFor = (account) => {
      const wallet = new Wallet({
        redirectUrl: `http://127.0.0.1:${application.addr.port}/callback`,
      });
      wallet.clientMetadata.client_name = "<i>Notes</i>";
      wallet.redirectToAuthorization = async ({ href }) => {
        await page.goto(href);
        assertStringIncludes(await page.innerText("p"), `<i>Notes</i> wants to use ${url}`);
        // Two presses, with time between them for the first to be taken.
        await page.getByRole("button", { name: `Sign in as ${account}` }).evaluate((button) => {
          button.click();
          setTimeout(() => button.click(), 300);
        });
        await page.waitForURL("**/callback?*");
        wallet.callback = new URL(page.url()).searchParams;
      };
      return wallet;
    };

    const addBeer = { name: "add_to_list", arguments: { item: "beer" } };
    await using family = await signIn(url, walletFor("family"));
    assertEquals((await family.callTool(addBeer)).isError, true);
    await demo.waitFor("family > add_to_list: refused");
    await using admin = await signIn(url, walletFor("admin"));
    assertStringIncludes(textOf(await admin.callTool(addBeer)), "Added 1 × beer");
    await demo.waitFor("admin > add_to_list: allowed");
    assertEquals([...hosts], ["127.0.0.1"]);

    // The demo's own checks, which decide its exit status, notice the wrong account.
    await assertRejects(() => showAdmin(family), Error, "is wrong");
    await assertRejects(() => showFamily(admin), Error, "is wrong");
  });

  await t.step("Ctrl-C leaves no process and no folder behind", async () => {
    const children = [...await parents()].filter(([, parent]) => parent === demo.pid).map(([pid]) =>
      pid
    );
    assertEquals(children.length, 2, "Node-RED and flowgate");
    const folders = () =>
      [...Deno.readDirSync(temporary)].filter(({ name }) => name.startsWith("flowgate-"));
    assert(folders().length > 0);

    assertEquals((await demo.stop("SIGINT")).code, 0, demo.output);
    const alive = await parents();
    assertEquals(children.filter((pid) => alive.has(pid)), []);
    assertEquals(folders(), []);
    await assertRejects(() => statusOf(url), TypeError);
  });

  await Deno.remove(temporary, { recursive: true });
});
