import { assert, assertEquals, assertMatch, assertRejects, assertStringIncludes } from "assert";
import project from "../../deno.json" with { type: "json" };
import { showAdmin, showFamily } from "../../scripts/demo/calls.ts";
import { launchBrowser } from "../support/browser.ts";
import { textOf } from "../support/mcp.ts";
import { Child, ROOT, statusOf } from "../support/process.ts";
import { signIn, Wallet } from "../support/sign_in.ts";

/** What `deno task demo` runs, with no task runner in between to take a signal. */
function startDemo(flags, env = {}) {
  const child = new Child([Deno.execPath(), ...project.tasks.demo.split(" ").slice(1), ...flags], {
    cwd: ROOT,
    env,
  });
  return Object.assign(child, { [Symbol.asyncDispose]: () => child.stop("SIGTERM") });
}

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

Deno.test("demo --once shows an answer and a refusal", async () => {
  await using demo = startDemo(["--once"]);
  assertEquals((await demo.exited).code, 0, demo.output);
  assertStringIncludes(demo.output, "answer: Added 2 × oat milk");
  assertStringIncludes(demo.output, "refused: Access denied to clear_list");
});

Deno.test("demo --once --sign-in shows that admin may do what family may not", async () => {
  await using demo = startDemo(["--once", "--sign-in"]);
  assertEquals((await demo.exited).code, 0, demo.output);
  assertMatch(
    demo.output,
    /as "family"[^]*"wine"}\n {2}refused[^]*as "admin"[^]*"wine"}\n {2}answer/,
  );
});

Deno.test("demo names a flag that it does not know", async () => {
  await using demo = startDemo(["--signin"]);
  assertEquals((await demo.exited).code, 2);
  assertMatch(demo.output, /--signin[^]*Usage/);
});

Deno.test("the demo left running", async (t) => {
  const temporary = await Deno.makeTempDir();
  await using demo = startDemo(["--sign-in"], { TMPDIR: temporary });
  await demo.ready(() => demo.output.includes("Ctrl-C"));
  const [, url] = /claude mcp add --transport http demo (\S+)/.exec(demo.output);

  await t.step("a person signs in with a browser, which loads nothing from elsewhere", async () => {
    await using application = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => new Response("Done"),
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
        await page.getByRole("button", { name: `Sign in as ${account}` }).click();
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
