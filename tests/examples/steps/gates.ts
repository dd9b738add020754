// Who may do what, with the groups that the examples ship with.
import { assert, assertEquals, assertMatch } from "assert";
import { textOf, toolNames } from "../../support/mcp.ts";
import { SERVICES } from "../home.ts";

/** What each group adds to what `family` may use. */
const GRANTS = {
  media:
    `jellyfin_play jellyfin_control docker_start docker_restart music_play music_control music_volume
    music_transfer radarr_add overseerr_request sonarr_add spotify_play spotify_enqueue spotify_control spotify_volume
    spotify_transfer`.split(/\s+/),
  home: ["roomba_clean_rooms", "roomba_control", "roomba_dock"],
  ops: [
    "jellyfin_scan",
    "docker_logs",
    "docker_start",
    "docker_restart",
    "docker_stop",
    "overseerr_decide",
  ],
};
const GATED = new Set(Object.values(GRANTS).flat());

export async function checkGates(home, step) {
  const { docker } = home.standIns;

  async function listedFor(groups) {
    home.signInAs(groups);
    const lists = await Promise.all(SERVICES.map(({ key }) => toolNames(home.gateway.mcpUrl(key))));
    return new Set(lists.flat());
  }

  await step(
    "family sees only the tools without a group, each group adds its own, and a stranger sees none",
    async () => {
      const all = await listedFor(["family", ...Object.keys(GRANTS)]);
      const open = await listedFor(["family"]);
      assertEquals(open, all.difference(GATED));
      for (const [group, tools] of Object.entries(GRANTS)) {
        assertEquals((await listedFor(["family", group])).difference(open), new Set(tools));
      }
      assertEquals(await listedFor(["guest", "media", "home"]), new Set());
    },
  );

  await step("a call without the tool's group reaches no service", async () => {
    home.signInAs(["family"]);
    for (const { key, cases } of SERVICES) {
      for (const { tool, args } of cases.filter(({ tool, fails }) => GATED.has(tool) && !fails)) {
        const { isError, text } = await home.call(key, tool, args);
        assert(isError, tool);
        assertMatch(text, /group/);
      }
      assertEquals(home.standIns[key].sent, []);
    }
  });

  await step("a stray argument reaches no service", async () => {
    for (const { key, cases: [{ tool, args }] } of SERVICES) {
      const { isError, text } = await home.call(key, tool, { ...args, followRedirects: true });
      assert(isError, tool);
      assertMatch(text, /followRedirects/);
      assertEquals(home.standIns[key].sent, []);
    }
  });

  await step(
    "media may start and restart a listed container, and no other by name, id or id prefix",
    async () => {
      home.signInAs(["family", "media"]);
      for (const tool of ["docker_start", "docker_restart"]) {
        for (const container of ["postgres", "d81f", "d", "Jellyfin", "jellyfin2"]) {
          const { isError, text } = await home.call("docker", tool, { container });
          assert(isError, container);
          assertMatch(text, /container/);
        }
        assertEquals((await home.call("docker", tool, { container: "jellyfin" })).isError, false);
      }
      assertEquals(docker.sent, [
        "POST /containers/jellyfin/start",
        "POST /containers/jellyfin/restart",
      ]);
    },
  );

  await step("ops alone may restart any container", async () => {
    home.signInAs(["ops"]);
    assertEquals(
      (await home.call("docker", "docker_restart", { container: "postgres" })).text,
      "Restarted postgres.",
    );
  });

  await step(
    "docker_stop shows what it would stop, and stops nothing without approval",
    async () => {
      await using client = await home.connect("docker", "decline");
      const declined = await client.callTool({
        name: "docker_stop",
        arguments: { container: "jellyfin" },
      });
      assert(declined.isError);
      assertMatch(textOf(declined), /did not approve/);
      assertMatch(client.questions.join(), /docker_stop[^]*jellyfin/);

      const unasked = await home.call("docker", "docker_stop", { container: "jellyfin" });
      assert(unasked.isError, unasked.text);
      assertEquals(docker.sent, []);
    },
  );
}
