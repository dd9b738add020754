// After Music Assistant's API page, the /api handler of its server, and its client and models
// packages.
import { z } from "zod";
import { AWKWARD, SECRET, type Sent, type Service } from "../stand_in.ts";

const envelope = z.strictObject({
  message_id: z.string(),
  command: z.string(),
  args: z.looseObject({}),
});
const player = z.strictObject({ player_id: z.string() });
const KINDS = ["track", "album", "artist", "playlist", "radio", "podcast", "audiobook"];

const queueOf = (
  player_id: string,
): Sent => ["COMMAND /player_queues/get_active_queue", { player_id }];

export const musicAssistant: Service = {
  key: "music-assistant",
  env: (url) => ({ MUSIC_ASSISTANT_URL: url, MUSIC_ASSISTANT_TOKEN: SECRET }),
  authorized: (request) => request.headers.get("authorization") === `Bearer ${SECRET}`,
  unwrap(line, body) {
    z.literal("POST /api").parse(line);
    const { command, args } = envelope.parse(body);
    return [`COMMAND /${command}`, args];
  },
  routes: {
    "COMMAND /music/search": {
      body: z.strictObject({
        search_query: z.string(),
        media_types: z.array(z.enum(KINDS)),
        limit: z.int(),
      }),
      answer: {
        artists: [],
        albums: [{
          uri: "library://album/12",
          media_type: "album",
          name: "Planets",
          artists: [{ name: "Holst" }],
        }],
        tracks: [{
          uri: "library://track/3",
          media_type: "track",
          name: "Mars",
          album: { name: "Planets" },
        }],
      },
    },
    "COMMAND /players/all": {
      body: z.strictObject({}),
      answer: [
        {
          player_id: "hall",
          name: "Hall",
          available: true,
          playback_state: "idle",
          volume_level: 0,
          synced_to: "den",
        },
        {
          player_id: "den",
          name: "Den",
          available: true,
          playback_state: "playing",
          current_media: { title: "Mars" },
        },
        { player_id: "shed", name: "Shed", available: false, current_media: null },
      ],
    },
    "COMMAND /player_queues/get_active_queue": {
      body: player,
      answer: ({ body }) =>
        player.parse(body).player_id === "shed"
          ? null
          : { queue_id: "den", state: "playing", items: 7, current_index: 2 },
    },
    "COMMAND /player_queues/items": {
      body: z.strictObject({ queue_id: z.string(), limit: z.int().max(500), offset: z.int() }),
      answer: [{ name: "Holst - Mars", duration: 420 }],
    },
    "COMMAND /player_queues/play_media": {
      body: z.strictObject({
        queue_id: z.string(),
        media: z.string(),
        option: z.enum(["play", "replace", "next", "replace_next", "add"]),
      }),
      answer: null,
    },
    "COMMAND /player_queues/transfer": {
      body: z.strictObject({ source_queue_id: z.string(), target_queue_id: z.string() }),
      answer: null,
    },
    "COMMAND /players/cmd/(play|pause|stop|next|previous)": { body: player, answer: null },
    "COMMAND /players/cmd/volume_set": {
      body: player.extend({ volume_level: z.int().min(0).max(100) }),
      answer: null,
    },
  },
  cases: [
    {
      tool: "music_search",
      args: { query: AWKWARD },
      sends: [["COMMAND /music/search", {
        search_query: AWKWARD,
        media_types: KINDS.slice(0, 4),
        limit: 5,
      }]],
      gets: [
        { uri: "library://album/12", kind: "album", name: "Planets", artists: ["Holst"] },
        { uri: "library://track/3", kind: "track", name: "Mars", album: "Planets" },
      ],
    },
    {
      tool: "music_players",
      sends: [["COMMAND /players/all", {}]],
      gets: [
        { player_id: "hall", name: "Hall", state: "idle", volume: 0, follows: "den" },
        { player_id: "den", name: "Den", state: "playing", title: "Mars" },
      ],
    },
    {
      tool: "music_queue",
      args: { player_id: "hall", limit: 1 },
      sends: [queueOf("hall"), ["COMMAND /player_queues/items", {
        queue_id: "den",
        limit: 1,
        offset: 2,
      }]],
      gets: { state: "playing", total: 7, items: [{ name: "Holst - Mars", seconds: 420 }] },
    },
    {
      tool: "music_queue",
      args: { player_id: "shed" },
      sends: [queueOf("shed")],
      fails: /has no queue/,
    },
    {
      tool: "music_play",
      args: { player_id: "hall", uri: "library://album/12" },
      sends: [
        queueOf("hall"),
        ["COMMAND /player_queues/play_media", {
          queue_id: "den",
          media: "library://album/12",
          option: "play",
        }],
      ],
      gets: "Playing.",
    },
    {
      tool: "music_play",
      args: { player_id: "shed", uri: "files--a1://track/Holst/Mars.mp3", mode: "add" },
      sends: [
        queueOf("shed"),
        ["COMMAND /player_queues/play_media", {
          queue_id: "shed",
          media: "files--a1://track/Holst/Mars.mp3",
          option: "add",
        }],
      ],
      gets: "Added to the queue.",
    },
    ...[
      "HTTP://track/1",
      "builtin://track/1",
      "x://radio/y://z",
      "files://track/../a",
      "files://track//a",
    ].map((
      uri,
    ) => (
      {
        tool: "music_play",
        args: { player_id: "den", uri },
        sends: [],
        fails: /Only catalogue items/,
      }
    )),
    ...["play", "pause", "stop", "next", "previous"].map((action) => ({
      tool: "music_control",
      args: { player_id: "den", action },
      sends: [[`COMMAND /players/cmd/${action}`, { player_id: "den" }] as Sent],
      gets: `Sent ${action} to the player.`,
    })),
    {
      tool: "music_volume",
      args: { player_id: "den", percent: 0 },
      sends: [["COMMAND /players/cmd/volume_set", { player_id: "den", volume_level: 0 }]],
      gets: "Set the volume to 0%.",
    },
    { tool: "music_volume", args: { player_id: "den", percent: 101 }, sends: [], fails: /percent/ },
    {
      tool: "music_transfer",
      args: { from_player_id: "hall", to_player_id: "shed" },
      sends: [queueOf("hall"), ["COMMAND /player_queues/transfer", {
        source_queue_id: "den",
        target_queue_id: "shed",
      }]],
      gets: "Moved the music.",
    },
  ],
};
