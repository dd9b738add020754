// After Radarr's src/Radarr.Api.V3/openapi.json and the validators in its MovieController.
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

const metropolis = {
  id: 1,
  tmdbId: 19,
  title: "Metropolis",
  year: 1927,
  monitored: true,
  hasFile: true,
};
const faust = { id: 2, tmdbId: 10728, title: "Faust", year: 1926, monitored: true, hasFile: false };
const newMovie = z.strictObject({
  tmdbId: z.int().positive(),
  qualityProfileId: z.literal([1, 4]),
  rootFolderPath: z.literal("/films"),
  monitored: z.boolean(),
  minimumAvailability: z.enum(["tba", "announced", "inCinemas", "released"]),
  tags: z.array(z.int()),
  addOptions: z.strictObject({
    monitor: z.enum(["movieOnly", "movieAndCollection", "none"]),
    searchForMovie: z.boolean(),
  }),
});

function adding(tmdbId: number, searchForMovie: boolean): [string, unknown] {
  const where = { qualityProfileId: 4, rootFolderPath: "/films" };
  const how = { monitored: true, minimumAvailability: "released", tags: [] };
  return ["POST /api/v3/movie", {
    tmdbId,
    ...where,
    ...how,
    addOptions: { monitor: "movieOnly", searchForMovie },
  }];
}

export const radarr: Service = {
  key: "radarr",
  env: (url) => ({ RADARR_URL: url, RADARR_API_KEY: SECRET }),
  authorized: (request) => request.headers.get("x-api-key") === SECRET,
  routes: {
    "GET /api/v3/movie/lookup": {
      query: { term: z.string() },
      answer: [
        { tmdbId: 653, title: "Nosferatu", year: 1922, overview: "A count moves house." },
        metropolis,
        faust,
      ],
    },
    "GET /api/v3/movie": {
      query: { excludeLocalCovers: flag.optional() },
      answer: [
        { ...metropolis, movieFile: { quality: { quality: { name: "Bluray-1080p" } } } },
        faust,
      ],
    },
    "GET /api/v3/calendar": {
      query: { start: z.iso.datetime(), end: z.iso.datetime() },
      answer: [{ ...faust, physicalRelease: "2030-02-10T00:00:00Z" }],
    },
    "GET /api/v3/queue": {
      query: { pageSize: digits, includeMovie: flag },
      answer: {
        totalRecords: 3,
        records: [{
          movie: faust,
          title: "Faust.1926",
          status: "downloading",
          size: 800,
          sizeleft: 200,
        }],
      },
    },
    "GET /api/v3/qualityprofile": { answer: [{ id: 1, name: "Any" }, { id: 4, name: "HD-1080p" }] },
    "GET /api/v3/rootfolder": { answer: [{ id: 1, path: "/films" }] },
    "POST /api/v3/movie": {
      body: newMovie,
      answer: ({ body }) =>
        newMovie.parse(body).tmdbId === metropolis.tmdbId
          ? json(400, [{
            propertyName: "TmdbId",
            errorMessage: "This movie has already been added",
          }])
          : json(201, { id: 3, title: "Nosferatu", year: 1922 }),
    },
  },
  cases: [{
    tool: "radarr_lookup",
    args: { query: AWKWARD, limit: 2 },
    sends: [`GET /api/v3/movie/lookup?term=${AWKWARD_IN_QUERY}`],
    gets: [
      {
        tmdb_id: 653,
        title: "Nosferatu",
        year: 1922,
        in_library: false,
        overview: "A count moves house.",
      },
      { tmdb_id: 19, title: "Metropolis", year: 1927, in_library: true },
    ],
  }, {
    tool: "radarr_library",
    args: { offset: 1 },
    sends: ["GET /api/v3/movie?excludeLocalCovers=true"],
    gets: {
      total: 2,
      films: [{
        tmdb_id: 19,
        title: "Metropolis",
        year: 1927,
        monitored: true,
        downloaded: true,
        quality: "Bluray-1080p",
      }],
    },
  }, {
    tool: "radarr_library",
    args: { missing: true, title: "S" },
    sends: ["GET /api/v3/movie?excludeLocalCovers=true"],
    gets: {
      total: 1,
      films: [{ tmdb_id: 10728, title: "Faust", year: 1926, monitored: true, downloaded: false }],
    },
  }, {
    tool: "radarr_calendar",
    args: { start: "2030-02-01", days: 28 },
    sends: [
      "GET /api/v3/calendar?start=2030-02-01T00%3A00%3A00.000Z&end=2030-02-28T23%3A59%3A59.999Z",
    ],
    gets: [{ title: "Faust", year: 1926, disc: "2030-02-10", downloaded: false }],
  }, {
    tool: "radarr_calendar",
    args: { start: "2030-02-30" },
    sends: [],
    fails: /start/,
  }, {
    tool: "radarr_queue",
    args: { limit: 1 },
    sends: ["GET /api/v3/queue?pageSize=1&includeMovie=true"],
    gets: {
      total: 3,
      downloads: [{ film: "Faust", release: "Faust.1926", status: "downloading", percent: 75 }],
    },
  }, {
    tool: "radarr_add",
    args: { tmdb_id: 653, quality_profile: "HD-1080p" },
    sends: ["GET /api/v3/qualityprofile", "GET /api/v3/rootfolder", adding(653, true)],
    gets: "Added Nosferatu (1922).",
  }, {
    tool: "radarr_add",
    args: { tmdb_id: 653 },
    sends: ["GET /api/v3/qualityprofile"],
    fails: /^Nothing was added. Give quality_profile as one of: Any, HD-1080p.$/,
  }, {
    tool: "radarr_add",
    args: { tmdb_id: 653, quality_profile: "Any", root_folder: "/etc" },
    sends: ["GET /api/v3/qualityprofile", "GET /api/v3/rootfolder"],
    fails: /root_folder as one of: \/films/,
  }, {
    tool: "radarr_add",
    args: { tmdb_id: 19, quality_profile: "HD-1080p", search: false },
    sends: ["GET /api/v3/qualityprofile", "GET /api/v3/rootfolder", adding(19, false)],
    fails: /^Radarr answered 400. This movie has already been added$/,
  }],
};
