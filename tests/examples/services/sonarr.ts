// After Sonarr's src/Sonarr.Api.V3/openapi.json and the validators in its SeriesController.
import { z } from "zod";
import {
  AWKWARD,
  AWKWARD_IN_QUERY,
  digits,
  flag,
  json,
  SECRET,
  type Service,
} from "../stand_in.ts";

const cosmos = { tvdbId: 74995, title: "Cosmos", year: 1980 };
const planet = { id: 7, tvdbId: 79257, title: "Planet Earth", year: 2006 };
const caves = {
  seasonNumber: 1,
  episodeNumber: 4,
  title: "Caves",
  airDateUtc: "2006-03-26T20:00:00Z",
  hasFile: false,
};

export const sonarr: Service = {
  key: "sonarr",
  // As people type them: a URL base with a final slash, and a key with a stray space.
  env: (url) => ({ SONARR_URL: `${url}/tv/`, SONARR_API_KEY: `${SECRET} ` }),
  authorized: (request) => request.headers.get("x-api-key") === SECRET,
  routes: {
    "GET /tv/api/v3/series/lookup": {
      query: { term: z.string() },
      answer: ({ query }) =>
        [cosmos, planet].filter(({ tvdbId }) =>
          !query.term?.startsWith("tvdb:") || query.term === `tvdb:${tvdbId}`
        ),
    },
    "GET /tv/api/v3/series": {
      answer: [
        {
          ...planet,
          status: "ended",
          statistics: { seasonCount: 1, episodeCount: 11, episodeFileCount: 10 },
        },
        {
          id: 8,
          title: "Life",
          year: 2009,
          statistics: { seasonCount: 1, episodeCount: 10, episodeFileCount: 10 },
        },
      ],
    },
    "GET /tv/api/v3/episode": {
      query: { seriesId: digits, seasonNumber: digits },
      answer: ({ query }) => query.seasonNumber === "1" ? [{ ...caves, monitored: true }] : [],
    },
    "GET /tv/api/v3/calendar": {
      query: { start: z.iso.datetime(), end: z.iso.datetime(), includeSeries: flag },
      answer: [{ ...caves, series: planet }],
    },
    "GET /tv/api/v3/queue": {
      query: { pageSize: digits, includeSeries: flag, includeEpisode: flag },
      answer: {
        totalRecords: 1,
        records: [{
          series: planet,
          episode: caves,
          seasonNumber: 1,
          size: 0,
          sizeleft: 0,
          errorMessage: "Stalled",
        }],
      },
    },
    "GET /tv/api/v3/qualityprofile": { answer: [{ id: 6, name: "HD" }] },
    "GET /tv/api/v3/rootfolder": { answer: [{ id: 1, path: "/tv" }, { id: 2, path: "/kids" }] },
    "POST /tv/api/v3/series": {
      body: z.strictObject({
        tvdbId: z.int().positive(),
        title: z.string().min(1),
        year: z.int(),
        qualityProfileId: z.literal(6),
        rootFolderPath: z.enum(["/tv", "/kids"]),
        monitored: z.boolean(),
        seasonFolder: z.boolean(),
        addOptions: z.strictObject({
          monitor: z.enum([
            "all",
            "future",
            "missing",
            "existing",
            "firstSeason",
            "lastSeason",
            "pilot",
            "none",
          ]),
          searchForMissingEpisodes: z.boolean(),
        }),
      }),
      answer: () => json(201, { id: 9, ...cosmos }),
    },
  },
  cases: [{
    tool: "sonarr_lookup",
    args: { query: AWKWARD },
    sends: [`GET /tv/api/v3/series/lookup?term=${AWKWARD_IN_QUERY}`],
    gets: [
      { tvdb_id: 74995, title: "Cosmos", year: 1980, in_library: false },
      { tvdb_id: 79257, title: "Planet Earth", year: 2006, in_library: true },
    ],
  }, {
    tool: "sonarr_library",
    args: { missing: true },
    sends: ["GET /tv/api/v3/series"],
    gets: {
      total: 1,
      series: [{
        series_id: 7,
        title: "Planet Earth",
        year: 2006,
        status: "ended",
        seasons: 1,
        downloaded: 10,
        missing: 1,
      }],
    },
  }, {
    tool: "sonarr_episodes",
    args: { series_id: 7, season: 1 },
    sends: ["GET /tv/api/v3/episode?seriesId=7&seasonNumber=1"],
    gets: [{
      episode: 4,
      title: "Caves",
      airs: caves.airDateUtc,
      monitored: true,
      downloaded: false,
    }],
  }, {
    tool: "sonarr_episodes",
    args: { series_id: 7, season: 0 },
    sends: ["GET /tv/api/v3/episode?seriesId=7&seasonNumber=0"],
    gets: "That season has no episodes.",
  }, {
    tool: "sonarr_calendar",
    sends: [
      /^GET \/tv\/api\/v3\/calendar\?start=[\d-]+T00%3A00%3A00.000Z&end=[\d-]+T23%3A59.*&includeSeries=true$/,
    ],
    gets: [{
      series: "Planet Earth",
      season: 1,
      episode: 4,
      title: "Caves",
      airs: caves.airDateUtc,
      downloaded: false,
    }],
  }, {
    tool: "sonarr_queue",
    sends: ["GET /tv/api/v3/queue?pageSize=25&includeSeries=true&includeEpisode=true"],
    gets: {
      total: 1,
      downloads: [{
        series: "Planet Earth",
        season: 1,
        episode: 4,
        percent: 0,
        problem: "Stalled",
      }],
    },
  }, {
    tool: "sonarr_add",
    args: { tvdb_id: 74995, monitor: "firstSeason", root_folder: "/kids" },
    sends: [
      "GET /tv/api/v3/series/lookup?term=tvdb%3A74995",
      "GET /tv/api/v3/qualityprofile",
      "GET /tv/api/v3/rootfolder",
      ["POST /tv/api/v3/series", {
        ...cosmos,
        qualityProfileId: 6,
        rootFolderPath: "/kids",
        monitored: true,
        seasonFolder: true,
        addOptions: { monitor: "firstSeason", searchForMissingEpisodes: true },
      }],
    ],
    gets: "Added Cosmos (1980).",
  }, {
    tool: "sonarr_add",
    args: { tvdb_id: 79257 },
    sends: ["GET /tv/api/v3/series/lookup?term=tvdb%3A79257"],
    fails: /^Planet Earth is already in the library.$/,
  }, {
    tool: "sonarr_add",
    args: { tvdb_id: 1 },
    sends: ["GET /tv/api/v3/series/lookup?term=tvdb%3A1"],
    fails: /No series has the tvdb_id 1/,
  }],
};
