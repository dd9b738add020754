// The manual's Caddyfile in real Caddy, with the stand-in where Docker's socket would be.
import { assertEquals, assertFalse } from "assert";
import { startHome } from "../examples/home.ts";
import { startCaddy } from "../support/caddy.ts";
import { textOf } from "../support/mcp.ts";
import { freePort, ROOT, statusOf } from "../support/process.ts";

function siteFromManual(url, upstream) {
  const manual = Deno.readTextFileSync(`${ROOT}docs/how-to/examples.md`);
  const [site] = manual.match(/^http:\/\/127\.0\.0\.1:2375 \{$[^]*?^\}$/m);
  const aimed = site.replace("http://127.0.0.1:2375", url).replaceAll(
    "unix//var/run/docker.sock",
    upstream,
  );
  assertFalse(aimed.includes("unix"), "The test must never reach a real daemon");
  return aimed;
}

Deno.test("the Docker example behind a proxy", async (t) => {
  await using home = await startHome(5);
  const step = (name, run) => t.step(name, () => home.afresh(run));
  const { docker } = home.standIns;
  const url = `http://127.0.0.1:${freePort()}`;
  await using _caddy = await startCaddy(siteFromManual(url, docker.url), url);

  await step("the manual's Docker proxy passes every tool's request", async () => {
    await home.redeploy((variables, key) => key === "docker" ? { DOCKER_URL: url } : variables);
    await using client = await home.connect("docker");
    const { tools } = await client.listTools();
    for (const { name } of tools) {
      const args = name === "docker_list" ? {} : { container: "jellyfin" };
      const result = await client.callTool({ name, arguments: args });
      assertFalse(result.isError, textOf(result));
    }
    assertEquals(docker.sent.length, 5);
  });

  await step(
    "the manual's Docker proxy refuses other routes, and a change that a web page asks for",
    async () => {
      const refused = [
        ["GET", "/containers/jellyfin/json"],
        ["GET", "/containers/jellyfin/stop"],
        ["POST", "/containers/create"],
        ["POST", "/containers/jellyfin/exec"],
        ["DELETE", "/containers/jellyfin"],
        ["POST", "/containers/jellyfin/stop", { origin: "https://site.example" }],
      ];
      for (const [method, path, headers] of refused) {
        assertEquals(await statusOf(url + path, { method, headers }), 403, `${method} ${path}`);
      }
      assertEquals(docker.sent, []);
    },
  );
});
