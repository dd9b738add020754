// After overseerr-api.yml, server/routes/request.ts and server/middleware/auth.ts in Overseerr.
import { z } from "zod";
import { AWKWARD, AWKWARD_IN_QUERY, digits, json, SECRET, type Service } from "../stand_in.ts";

const WHEN = "2030-01-01T00:00:00.000Z";
const newRequest = z.strictObject({
  mediaType: z.enum(["movie", "tv"]),
  mediaId: z.int(),
  seasons: z.union([z.array(z.int().min(0)), z.literal("all")]).optional(),
});

const request = (id: number, mediaType: string, tmdbId: number) => ({
  id,
  status: 1,
  createdAt: WHEN,
  media: { mediaType, tmdbId, status: 2 },
  requestedBy: { displayName: "guest@example.com", email: "guest@example.com" },
});
const pending = {
  approval: "pending",
  availability: "awaiting approval",
  by: "guest",
  requested: WHEN,
};

/** Its validator refuses a query with a reserved character that is not percent-encoded. */
function authorized({ url, headers }: Request, user: string | null = null) {
  const encoded = /^[\w%.~=&-]*$/.test(new URL(url).search.slice(1));
  return encoded && headers.get("x-api-key") === SECRET && headers.get("x-api-user") === user;
}

export const overseerr: Service = {
  key: "overseerr",
  env: (url) => ({ OVERSEERR_URL: url, OVERSEERR_API_KEY: SECRET, OVERSEERR_USER_ID: "5" }),
  authorized,
  routes: {
    "GET /api/v1/search": {
      query: { query: z.string() },
      answer: {
        results: [
          { id: 68, mediaType: "person", name: "Fritz Lang" },
          {
            id: 19,
            mediaType: "movie",
            title: "Metropolis",
            releaseDate: "1927-01-10",
            mediaInfo: { status: 5 },
          },
          { id: 1430, mediaType: "tv", name: "Cosmos", firstAirDate: "1980-09-28" },
        ],
      },
    },
    "GET /api/v1/movie/:id(\\d+)": {
      answer: ({ params }) =>
        params.id === "19"
          ? { id: 19, title: "Metropolis" }
          : json(500, { message: "Unable to retrieve movie." }),
    },
    "GET /api/v1/tv/:id(\\d+)": {
      answer: {
        name: "Cosmos",
        seasons: [{ seasonNumber: 1, episodeCount: 13 }, { seasonNumber: 2, episodeCount: 9 }],
        mediaInfo: {
          status: 4,
          seasons: [{ seasonNumber: 1, status: 5 }],
          requests: [request(8, "tv", 1430)],
        },
      },
    },
    "GET /api/v1/request": {
      query: {
        filter: z.enum([
          "all",
          "approved",
          "available",
          "pending",
          "processing",
          "unavailable",
          "failed",
        ]),
        take: digits,
        sort: z.enum(["added", "modified"]),
      },
      answer: {
        pageInfo: { results: 12 },
        results: [request(9, "movie", 404), request(8, "tv", 1430)],
      },
    },
    "POST /api/v1/request": {
      authorized: (request) => authorized(request, "5"),
      body: newRequest,
      answer({ body }) {
        const { mediaId, seasons } = newRequest.parse(body);
        if (mediaId === 2) return json(403, { message: "Movie Quota exceeded." });
        if (String(seasons) === "1") {
          return json(202, { message: "No seasons available to request" });
        }
        return json(201, { id: 10, status: 1 });
      },
    },
    "POST /api/v1/request/:id(\\d+)/:status(approve|decline)": {
      answer: ({ params }) => ({
        id: Number(params.id),
        status: params.status === "approve" ? 2 : 3,
      }),
    },
  },
  cases: [{
    tool: "overseerr_search",
    args: { query: AWKWARD },
    sends: [
      `GET /api/v1/search?query=${AWKWARD_IN_QUERY.replaceAll("+", "%20").replace("*", "%2A")}`,
    ],
    gets: [
      {
        kind: "movie",
        tmdb_id: 19,
        title: "Metropolis",
        released: "1927-01-10",
        availability: "available",
      },
      {
        kind: "tv",
        tmdb_id: 1430,
        title: "Cosmos",
        released: "1980-09-28",
        availability: "not here",
      },
    ],
  }, {
    tool: "overseerr_status",
    args: { kind: "movie", tmdb_id: 19 },
    sends: ["GET /api/v1/movie/19"],
    gets: { title: "Metropolis", availability: "not here", requests: [] },
  }, {
    tool: "overseerr_status",
    args: { kind: "tv", tmdb_id: 1430 },
    sends: ["GET /api/v1/tv/1430"],
    gets: {
      title: "Cosmos",
      availability: "partly here",
      seasons: [{ season: 1, episodes: 13, availability: "available" }, {
        season: 2,
        episodes: 9,
        availability: "not here",
      }],
      requests: [{ request_id: 8, approval: "pending", requested: WHEN }],
    },
  }, {
    tool: "overseerr_requests",
    args: { filter: "pending", limit: 2 },
    sends: [
      "GET /api/v1/request?filter=pending&take=2&sort=added",
      "GET /api/v1/movie/404",
      "GET /api/v1/tv/1430",
    ],
    gets: {
      total: 12,
      requests: [
        { request_id: 9, kind: "movie", tmdb_id: 404, ...pending },
        { request_id: 8, kind: "tv", tmdb_id: 1430, title: "Cosmos", ...pending },
      ],
    },
  }, {
    tool: "overseerr_request",
    args: { kind: "tv", tmdb_id: 1430 },
    sends: [["POST /api/v1/request", { mediaType: "tv", mediaId: 1430, seasons: "all" }]],
    gets: { request_id: 10, approval: "pending" },
  }, {
    tool: "overseerr_request",
    args: { kind: "tv", tmdb_id: 1430, seasons: [1] },
    sends: [["POST /api/v1/request", { mediaType: "tv", mediaId: 1430, seasons: [1] }]],
    fails: /already here or requested/,
  }, {
    tool: "overseerr_request",
    args: { kind: "movie", tmdb_id: 2 },
    sends: [["POST /api/v1/request", { mediaType: "movie", mediaId: 2 }]],
    fails: /^Overseerr answered 403. Movie Quota exceeded.$/,
  }, {
    tool: "overseerr_request",
    args: { kind: "movie", tmdb_id: 19, seasons: [1] },
    sends: [],
    fails: /A film has no seasons/,
  }, {
    tool: "overseerr_decide",
    args: { request_id: 8, decision: "decline" },
    sends: ["POST /api/v1/request/8/decline"],
    gets: { request_id: 8, approval: "declined" },
  }],
};
