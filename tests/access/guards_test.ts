import { assertEquals, assertFalse, assertMatch, assertStringIncludes } from "assert";
import { explainAccess } from "../../src/doctor/explain.ts";
import { formatExplanation } from "../../src/doctor/explain_report.ts";
import { debugAuth, nodeRedBlock } from "../support/config.ts";
import { COUNT_RUN, runCounter, tab, tool } from "../support/flows.ts";
import { startGateway } from "../support/gateway.ts";
import { subscribe } from "../support/held_calls.ts";
import { startIssuer } from "../support/issuer.ts";
import { callTool, rpc, toolNames } from "../support/mcp.ts";
import { startNodeRed } from "../support/node_red.ts";

const DOOR = { server: "home", schema: { door: { type: "string" } } };
const TIGHTER = {
  server: "other",
  schema: { door: { type: "string", enum: ["shed"] } },
  scopes: "write",
  rules: [{ argument: "door", notIn: ["shed"] }],
  confirm: true,
};
const OWN = { ...DOOR, rules: [{ argument: "door", equalsClaim: "room" }] };

function flows(tightened) {
  return tab(
    ...Object.entries(TIGHTER).map(([field, value]) => {
      const fields = { ...DOOR, ...tightened === field && { [field]: value } };
      return tool(`by_${field}`, fields, `${COUNT_RUN} return msg;`);
    }),
    tool(
      "claims",
      { ...DOOR, exposeClaims: tightened === "exposeClaims" },
      "msg.payload = msg.jwtClaims?.sub ?? 'none'; return msg;",
    ),
    tool("whoami", DOOR, "msg.payload = msg.mcp.caller; return msg;"),
    tool("write", { ...DOOR, scopes: "write" }),
    tool("own", OWN),
    tool("admins", { ...DOOR, groups: "admin" }),
    runCounter({ server: "home" }),
  );
}

Deno.test("guards", async (t) => {
  await using issuer = await startIssuer();
  await using nodeRed = await startNodeRed({ flows: flows() });
  const auth = issuer.auth({ ...debugAuth(), userinfo: true });
  let person = {};
  issuer.routes["/userinfo"] = () => Response.json({ sub: "user", ...person });
  await using gateway = await startGateway({
    // It never polls by itself, so only the node can notice a deploy.
    nodeRed: nodeRedBlock(nodeRed, { pollSeconds: 3600 }),
    servers: { home: { auth }, other: { auth } },
  });
  const url = gateway.mcpUrl();
  const token = await issuer.token();
  const { config } = gateway.gateway;
  const explain = (subject) => explainAccess(config, config.servers.slice(0, 1), subject, fetch);

  for (const field of Object.keys(TIGHTER)) {
    await t.step(`a call that was checked against an earlier "${field}" does not run`, async () => {
      const name = `by_${field}`;
      const call = () => rpc(url, "tools/call", { name, arguments: { door: "front" } }, { token });
      await call();
      await nodeRed.deploy(flows(field), "nodes");
      await call();
      assertEquals((await callTool(url, "runs", { of: name })).text, "1");
    });
  }

  await t.step("a node that has begun to take the claims gets them at once", async () => {
    await gateway.gateway.refresh();
    assertEquals((await callTool(url, "claims", {}, { token })).text, "none");
    await nodeRed.deploy(flows("exposeClaims"), "nodes");
    assertEquals((await callTool(url, "claims", {}, { token })).text, "user");
  });

  await t.step("a subscription ends with its token", async () => {
    const short = await issuer.token({ exp: Math.ceil(Date.now() / 1000) + 2 });
    const send = (at, init) => fetch(at, { ...init, signal: AbortSignal.timeout(20_000) });
    const response = await subscribe(url, short, send);
    assertEquals(response.headers.get("content-type"), "text/event-stream");
    assertStringIncludes(await response.text(), "acknowledged");
  });

  for (const claim of ["scope", "scp", "client_id", "azp", "cid", "appid"]) {
    await t.step(`userinfo cannot add "${claim}"`, async () => {
      person = { [claim]: "write", groups: ["from-userinfo"] };
      const token = await issuer.token({ jti: claim, groups: undefined });
      const caller = JSON.parse((await callTool(url, "whoami", {}, { token })).text);
      assertEquals(caller, { sub: "user", groups: ["from-userinfo"] });
      assertFalse((await toolNames(url, { token })).includes("write"));
    });
  }

  await t.step("explain agrees with a call where a rule's claim is missing", async () => {
    for (const [room, verdict] of [[undefined, "denied"], ["hall", "allowed"]]) {
      const token = await issuer.token({ room });
      const { tools } = (await explain({ token })).servers[0];
      const { isError } = await callTool(url, "own", { door: "hall" }, { token });
      assertEquals(tools.find(({ name }) => name === "own").verdict, verdict);
      assertEquals(isError, verdict === "denied");
    }
  });

  const NEAR_MISSES = [
    [["/admin"], /whole path.*Full group path/],
    ["admin,family", /never split.*JSON array/],
    [["Admin"], /letter case.*Spell the group alike/],
    [["administrators"], undefined],
  ];
  for (const [groups, hint] of NEAR_MISSES) {
    await t.step(`the groups ${JSON.stringify(groups)} are not "admin"`, async () => {
      const token = await issuer.token({ groups });
      assertEquals(await callTool(url, "admins", {}, { token }), {
        isError: true,
        text: "Access denied to admins: it needs one of the tool groups [admin].",
      });
      const line = gateway.log.findLast(({ tool }) => tool === "admins");
      if (!hint) return assertEquals(line.hint, undefined);
      assertMatch(line.hint, hint);
      assertMatch(formatExplanation(await explain({ token })).replace(/\s+/g, " "), hint);
      await toolNames(url, { token });
      assertMatch(gateway.logged("list leaves something out").at(-1).message, hint);
    });
  }

  await t.step("at the debug level a request has a line, with its route", () => {
    const { method, route, status } = gateway.logged("Answered a request").at(-1);
    assertEquals([method, route, status], ["POST", "/mcp/home", 200]);
  });
});
