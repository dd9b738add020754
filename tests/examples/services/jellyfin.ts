// After the Items, Image, Session and ScheduledTasks controllers in Jellyfin's Jellyfin.Api.
import { z } from "zod";
import {
  AWKWARD,
  AWKWARD_IN_QUERY,
  digits,
  flag,
  JPEG,
  jpeg,
  json,
  SECRET,
  type Service,
} from "../stand_in.ts";

const FILM = "f".repeat(32);
const TV = "7".repeat(32);
const KINDS = ["Movie", "Series", "Episode", "MusicArtist", "MusicAlbum", "Audio"];

const film = {
  Id: FILM,
  Type: "Movie",
  Name: "Metropolis",
  RunTimeTicks: 918e8,
  ImageTags: { Primary: "a1" },
};
const listed = { item_id: FILM, kind: "Movie", name: "Metropolis", minutes: 153, has_cover: true };

export const scanTask = {
  Id: "5ca9",
  Key: "RefreshLibrary",
  State: "Idle",
  LastExecutionResult: { EndTimeUtc: "2030-01-01T00:00:00Z", Status: "Completed" },
};
export const scanEnded = (Status: string) => ({
  ...scanTask,
  LastExecutionResult: { EndTimeUtc: "2030-01-02T00:00:00Z", Status },
});

export const jellyfin: Service = {
  key: "jellyfin",
  env: (url) => ({ JELLYFIN_URL: url, JELLYFIN_API_KEY: SECRET }),
  authorized: (request) =>
    request.headers.get("authorization") === `MediaBrowser Token="${SECRET}"`,
  routes: {
    "GET /Items": {
      query: {
        searchTerm: z.string().optional(),
        includeItemTypes: z.string().refine((kinds) =>
          kinds.split(",").every((kind) => KINDS.includes(kind))
        ),
        excludeLocationTypes: z.enum(["FileSystem", "Remote", "Virtual", "Offline"]).optional(),
        recursive: flag,
        fields: z.literal("Overview").optional(),
        sortBy: z.literal("DateCreated").optional(),
        sortOrder: z.enum(["Ascending", "Descending"]).optional(),
        limit: digits,
      },
      answer: ({ query }) => ({ Items: query.includeItemTypes?.includes("Movie") ? [film] : [] }),
    },
    "GET /Items/:id([0-9a-f]{32})/Images/Primary": {
      query: { maxWidth: digits, format: z.enum(["Jpg", "Png", "Webp"]) },
      answer: ({ params }) =>
        params.id === FILM ? jpeg() : json(404, { title: "Not Found", status: 404 }),
    },
    "GET /Sessions": {
      answer: [
        {
          Id: TV,
          DeviceName: "TV",
          SupportsRemoteControl: true,
          NowPlayingItem: film,
          PlayState: { IsPaused: true },
        },
        {
          Id: "0".repeat(32),
          DeviceName: "A script",
          SupportsRemoteControl: false,
          PlayState: { IsPaused: false },
        },
      ],
    },
    "POST /Sessions/:id/Playing": {
      query: {
        playCommand: z.enum(["PlayNow", "PlayNext", "PlayLast"]),
        itemIds: z.string().regex(/^[0-9a-f]{32}$/),
      },
    },
    "POST /Sessions/:id/Playing/(Stop|Pause|Unpause|NextTrack|PreviousTrack)": {},
    "GET /ScheduledTasks": {
      answer: [{ Id: "c1ea", Key: "CleanLogFiles", State: "Idle" }, scanTask],
    },
    "POST /ScheduledTasks/Running/:id": {},
    "GET /ScheduledTasks/:id": { answer: scanEnded("Completed") },
  },
  cases: [
    {
      tool: "jellyfin_search",
      args: { query: AWKWARD },
      sends: [
        `GET /Items?searchTerm=${AWKWARD_IN_QUERY}&includeItemTypes=${KINDS.join("%2C")}` +
        "&recursive=true&fields=Overview&limit=10",
      ],
      gets: [listed],
    },
    {
      tool: "jellyfin_search",
      args: { query: "x", kind: "Audio", limit: 1 },
      sends: [
        "GET /Items?searchTerm=x&includeItemTypes=Audio&recursive=true&fields=Overview&limit=1",
      ],
      gets: "Nothing in the library matches.",
    },
    {
      tool: "jellyfin_latest",
      args: { kind: "Movie" },
      sends: [
        "GET /Items?includeItemTypes=Movie&excludeLocationTypes=Virtual&recursive=true" +
        "&sortBy=DateCreated&sortOrder=Descending&limit=10",
      ],
      gets: [listed],
    },
    {
      tool: "jellyfin_cover",
      args: { item_id: FILM },
      sends: [`GET /Items/${FILM}/Images/Primary?maxWidth=400&format=Jpg`],
      gets: JPEG,
    },
    {
      tool: "jellyfin_cover",
      args: { item_id: TV, max_width: 100 },
      sends: [`GET /Items/${TV}/Images/Primary?maxWidth=100&format=Jpg`],
      fails: /^Jellyfin answered 404. Not Found$/,
    },
    { tool: "jellyfin_cover", args: { item_id: ".." }, sends: [], fails: /item_id/ },
    {
      tool: "jellyfin_sessions",
      sends: ["GET /Sessions"],
      gets: [{
        session_id: TV,
        device: "TV",
        controllable: true,
        playing: "Metropolis",
        paused: true,
      }],
    },
    {
      tool: "jellyfin_play",
      args: { session_id: TV, item_id: FILM },
      sends: [`POST /Sessions/${TV}/Playing?playCommand=PlayNow&itemIds=${FILM}`],
      gets: "Told the device to play it.",
    },
    ...Object.entries({
      pause: "Pause",
      resume: "Unpause",
      stop: "Stop",
      next: "NextTrack",
      previous: "PreviousTrack",
    })
      .map(([action, command]) => ({
        tool: "jellyfin_control",
        args: { session_id: TV, action },
        sends: [`POST /Sessions/${TV}/Playing/${command}`],
        gets: `Sent ${action} to the device.`,
      })),
    {
      tool: "jellyfin_scan",
      sends: [
        "GET /ScheduledTasks",
        "POST /ScheduledTasks/Running/5ca9",
        "GET /ScheduledTasks/5ca9",
      ],
      gets: "The scan is complete.",
    },
  ],
};
