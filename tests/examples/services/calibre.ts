// After calibre's src/calibre/srv/ajax.py, content.py and auth.py, and the answers of
// calibre-server 6.13.
import { createHash } from "node:crypto";
import { z } from "zod";
import {
  AWKWARD,
  AWKWARD_IN_QUERY,
  digits,
  flag,
  JPEG,
  jpeg,
  SECRET,
  type Service,
} from "../stand_in.ts";

const PASSWORD = `p@:/% ${SECRET}`;
const books: Record<string, object> = {
  1: {
    application_id: 1,
    title: "Pride & Prejudice",
    authors: ["Jane Austen"],
    series: null,
    pubdate: "1813-01-28T00:00:00+00:00",
    rating: 4,
    comments:
      "<div><p>Five sisters &amp; a <b>fortune</b>.</p><p>Darcy&#8217;s caf&eacute;.</p></div>",
    formats: ["epub"],
    format_metadata: { epub: { path: "/srv/books/1.epub" } },
  },
  3: {
    application_id: 3,
    title: "Emma",
    series: "Novels",
    series_index: 4,
    pubdate: "None",
    rating: 0,
    comments: null,
  },
};
export const emma = { book_id: 3, title: "Emma", series: "Novels", series_index: 4 };
const pride = {
  book_id: 1,
  title: "Pride & Prejudice",
  authors: ["Jane Austen"],
  formats: ["epub"],
};

const md5 = (...parts: unknown[]) => createHash("md5").update(parts.join(":")).digest("hex");

/** RFC 2617 digest authentication, with qop=auth. */
function authorized(request: Request) {
  const header = request.headers.get("authorization") ?? "";
  const field = (name: string) => header.match(new RegExp(`\\b${name}="?([^",]*)`))?.[1];
  const { pathname, search } = new URL(request.url);
  const user = md5("reader", "calibre", PASSWORD);
  const target = md5(request.method, pathname + search);
  return field("response") === md5(user, "n0nce", field("nc"), field("cnonce"), "auth", target);
}

export const calibre: Service = {
  key: "calibre",
  env: (url) => ({
    CALIBRE_URL: url,
    CALIBRE_USERNAME: "reader",
    CALIBRE_PASSWORD: PASSWORD,
    CALIBRE_LIBRARY: "Home Library",
  }),
  authorized,
  challenge: () =>
    new Response(null, {
      status: 401,
      headers: {
        "www-authenticate": 'Digest realm="calibre", nonce="n0nce", algorithm="MD5", qop="auth"',
      },
    }),
  routes: {
    "GET /ajax/search/Home_Library": {
      query: {
        query: z.string().optional(),
        num: digits,
        offset: digits,
        sort: z.enum(["title", "authors", "series", "timestamp", "rating"]),
        sort_order: z.enum(["asc", "desc"]),
      },
      answer: ({ query }) =>
        query.query === "("
          ? new Response("", { status: 500 })
          : { total_num: 2, book_ids: [3, 1].slice(Number(query.offset)) },
    },
    "GET /ajax/books/Home_Library": {
      query: { ids: z.string().regex(/^\d+(,\d+)*$/), category_urls: flag },
      answer: ({ query }) =>
        Object.fromEntries(String(query.ids).split(",").map((id) => [id, books[id] ?? null])),
    },
    "GET /get/thumb/:id(\\d+)/Home_Library": {
      query: { sz: z.string().regex(/^\d+x\d+$/) },
      answer: ({ params }) =>
        books[String(params.id)]
          ? jpeg()
          : new Response(`No book with id: ${params.id}`, { status: 404 }),
    },
  },
  cases: [{
    tool: "calibre_search",
    args: { query: AWKWARD },
    sends: [
      "GET " +
      `/ajax/search/Home_Library?query=${AWKWARD_IN_QUERY}&num=10&offset=0&sort=title&sort_order=asc`,
      "GET /ajax/books/Home_Library?ids=3%2C1&category_urls=false",
    ],
    gets: { total: 2, books: [emma, pride] },
  }, {
    tool: "calibre_search",
    args: { sort: "newest", offset: 2 },
    sends: ["GET /ajax/search/Home_Library?num=10&offset=2&sort=timestamp&sort_order=desc"],
    gets: { total: 2, books: [] },
  }, {
    tool: "calibre_search",
    args: { query: "(" },
    sends: ["GET /ajax/search/Home_Library?query=%28&num=10&offset=0&sort=title&sort_order=asc"],
    fails: /quotes, brackets/,
  }, {
    tool: "calibre_search",
    args: { query: 'austen and Template:"{title}#@#:t:Emma"' },
    sends: [],
    fails: /Template searches are not allowed/,
  }, {
    tool: "calibre_book",
    args: { book_id: 1 },
    sends: ["GET /ajax/books/Home_Library?ids=1&category_urls=false"],
    gets: {
      ...pride,
      published: "1813-01-28",
      stars: 4,
      description: "Five sisters & a fortune.\nDarcy’s café.",
    },
  }, {
    tool: "calibre_book",
    args: { book_id: 9 },
    sends: ["GET /ajax/books/Home_Library?ids=9&category_urls=false"],
    gets: "No book has that id.",
  }, {
    tool: "calibre_cover",
    args: { book_id: 1, max_width: 200 },
    sends: ["GET /get/thumb/1/Home_Library?sz=200x400"],
    gets: JPEG,
  }, {
    tool: "calibre_cover",
    args: { book_id: 9 },
    sends: ["GET /get/thumb/9/Home_Library?sz=400x800"],
    fails: /^Calibre answered 404. No book with id: 9$/,
  }],
};
