// The configuration that users stored with each release. Never edit the files in their folders.
import { assertEquals } from "assert";
import { parseConfig } from "../../src/config/parse.ts";
import { Workspace } from "../support/cli.ts";
import { ROOT } from "../support/process.ts";

const pinned = (release) => Deno.readTextFileSync(`${ROOT}tests/releases/${release}/flowgate.yaml`);
const parsed = (release) => parseConfig(pinned(release), { env: () => undefined, file: () => "" }, {}).config;

for (const release of ["0.2.1", "0.3.0"]) {
  Deno.test(`${release}: its configuration passes check`, async () => {
    using workspace = new Workspace();
    workspace.write("flowgate.yaml", pinned(release));
    const { code, stderr } = await workspace.run(["check"]);
    assertEquals(code, 0, stderr);
  });
}

Deno.test("0.2.1: its configuration means what it meant", () => {
  const { signIn, history, nodeReds, limits, servers: [home] } = parsed("0.2.1");
  assertEquals([signIn.days, signIn.clientHosts], [14, ["app.example.com", "myapp:"]]);
  assertEquals(signIn.providers.ha.admit, { user: ["family"], admin: ["admin", "parents"] });
  assertEquals([history.days, history.megabytes, limits.approvalSeconds], [30, 100, 600]);
  assertEquals([nodeReds.garage.prefix, nodeReds.garage.servers], ["garage_", ["home"]]);
  assertEquals([home.auth.signIn, home.access.defaultGroups], [true, ["family"]]);
  assertEquals(Object.keys(home.httpTools), ["set_light", "door_state"]);
});

Deno.test("0.3.0: its configuration means what it meant", () => {
  const config = parsed("0.3.0");
  const { connections, mcpServers: { ha, notes }, limits, servers: [home] } = config;
  assertEquals([config.timeZone, config.console.groups], ["Europe/Berlin", ["admin", "parents"]]);
  assertEquals(config.storeKey.map((key) => key.slice(0, 7)), ["the-new", "the-old"]);
  assertEquals([config.signIn.providers.ha.recheck, home.pageCharacters], [false, 30_000]);
  assertEquals([limits.keptBytes, limits.keptBytesPerCaller], [2 ** 28, 2 ** 25]);
  assertEquals(Object.values(connections).map(({ kind }) => kind), ["token", "oauth", "home-assistant"]);
  assertEquals([connections.jellyfin.nodeReds, connections.spotify.clientAuth], [["garage"], "basic"]);
  assertEquals([ha.prefix, ha.connection, ha.listAs, ha.pin, ha.views], ["ha_", "ha", "ada", false, false]);
  assertEquals([notes.servers, notes.pin, notes.views, notes.pollSeconds], [["home"], true, true, 60]);
  assertEquals([Object.keys(notes.headers), Object.keys(notes.tools)], [["Authorization"], ["search", "notes.add"]]);
});
