import { assertEquals, assertStringIncludes } from "assert";
import { startCaddy } from "../support/caddy.ts";
import { configFile } from "../support/config.ts";
import { startGateway } from "../support/gateway.ts";
import { startIssuer } from "../support/issuer.ts";
import { examine, NOWHERE, statusOf, troubles } from "../doctor/examine.ts";
import { freePort } from "../support/process.ts";

Deno.test("doctor checks the public address through Caddy", async (t) => {
  await using issuer = await startIssuer();
  const file = configFile({ servers: { home: { auth: issuer.auth({ dcrShim: true }) } } });
  const pass = (...paths) =>
    paths.map((path) => `handle ${path} {\n reverse_proxy ${file.listen}\n}`).join("\n");
  const RULES = [
    "/mcp/*",
    "/.well-known/oauth-protected-resource/*",
    "/.well-known/oauth-authorization-server/*",
  ];
  const proxies = [
    ["all three rules", pass(...RULES)],
    ...RULES.map((
      rule,
    ) => [
      `no rule for ${rule}`,
      pass(...RULES.filter((other) => other !== rule)),
      `send ${rule} to`,
    ]),
    ["a login of its own", "respond 401", "proxy's own login"],
    ["a redirect", "redir * /login", "follow no redirect"],
  ].map(([name, site, fix]) => ({ name, site, fix, publicUrl: `http://127.0.0.1:${freePort()}` }));
  const caddyfile = proxies.map(({ publicUrl, site }) => `${publicUrl} {\n${site}\n}\n`).join("");
  await using gateway = await startGateway(file);
  await using _caddy = await startCaddy(caddyfile, proxies[0].publicUrl);

  for (const { name, fix, publicUrl } of proxies) {
    await t.step(name, async () => {
      gateway.reload({ publicUrl });
      const findings = await examine({ ...file, publicUrl });
      if (fix) assertStringIncludes(troubles(findings, "fail public-url"), fix);
      else assertEquals(statusOf(findings, "public-url"), "ok");
    });
  }

  await t.step("no proxy at all", async () => {
    assertStringIncludes(
      troubles(await examine({ ...file, publicUrl: NOWHERE }), "fail public-url"),
      "DNS",
    );
  });

  await t.step("a gateway that runs with another publicUrl", async () => {
    gateway.reload({});
    const findings = await examine({ ...file, publicUrl: proxies[0].publicUrl });
    assertStringIncludes(troubles(findings, "fail public-url"), `calls itself ${gateway.mcpUrl()}`);
  });
});
