// A stand-in answers only the requests that a service documents, and notes every other as a
// problem.
import { z } from "zod";

/**
 * What a route's answer may depend on. `earlier` holds the requests that this call has already
 * made.
 */
export interface Asked {
  params: Record<string, string | undefined>;
  query: Record<string, string>;
  body: unknown;
  earlier: Sent[];
}

export interface Route {
  query?: z.ZodRawShape;
  body?: z.ZodType;
  /** Overrides the service's own check. */
  authorized?: (request: Request) => boolean;
  /** A Response, or a value to send as JSON. Absent: 204. */
  answer?: object | null | ((asked: Asked) => unknown);
}

/** "METHOD /path?query", with the body beside it if there is one. */
export type Sent = string | [string, unknown];

export interface Case {
  tool: string;
  args?: Record<string, unknown>;
  sends: (Sent | RegExp)[];
  /** The result: its text, its parsed JSON, or an image's bytes. */
  gets?: unknown;
  fails?: RegExp;
}

export interface Service {
  key: string;
  /** Node-RED's environment variables, given the stand-in's address. */
  env: (url: string) => Record<string, string>;
  authorized: (request: Request) => boolean;
  /** The answer to a request without credentials, where that is part of logging in. */
  challenge?: () => Response;
  /** Names a request whose target is in its body. */
  unwrap?: (line: string, body: unknown) => [string, unknown];
  /** By method and URL pattern. */
  routes: Record<string, Route>;
  cases: Case[];
}

/** In every key and password, so that a leak is easy to find. */
export const SECRET = "s3cr3t-0f-the-service";
/**
 * Text that would change a URL, or be rendered by the HTTP request node, if it were not escaped.
 */
export const AWKWARD = "a&b=c #d/../é {{url}} 5%+(x)*";
export const AWKWARD_IN_QUERY = "a%26b%3Dc+%23d%2F..%2F%C3%A9+%7B%7Burl%7D%7D+5%25%2B%28x%29*";
export const JPEG = new Uint8Array([0xff, 0xd8, 0xff, 0xe0, 0, 0x80, 0xff, 0xd9]);

export const digits = z.string().regex(/^\d+$/);
export const flag = z.enum(["true", "false"]);
export const jpeg = () => new Response(JPEG, { headers: { "content-type": "image/jpeg" } });
export const json = (status: number, body: unknown) => Response.json(body, { status });

export function startStandIn(service: Service) {
  const state = {
    sent: [] as Sent[],
    problems: [] as string[],
    /** Answers in place of the service, for as long as it returns a Response. */
    inject: undefined as ((line: string) => Response | undefined) | undefined,
  };

  async function answer(request: Request) {
    const url = new URL(request.url);
    const target = `${request.method} ${url.pathname}${url.search}`;
    const given = await readBody(request);
    const [line, body] = service.unwrap?.(target, given) ?? [target, given];
    const { route, params } = findRoute(service, line);

    if (service.challenge && !request.headers.has("authorization")) return service.challenge();
    if (!(route.authorized ?? service.authorized)(request)) throw new Error("wrong credentials");
    const query = Object.fromEntries(url.searchParams);
    if (url.searchParams.size !== Object.keys(query).length) {
      throw new Error("a parameter is repeated");
    }
    z.strictObject(route.query ?? {}).parse(query);
    (route.body ?? z.undefined()).parse(body);

    const earlier = [...state.sent];
    state.sent.push(body === undefined ? line : [line, body]);
    const injected = state.inject?.(line);
    if (injected) return injected;
    const result = typeof route.answer === "function"
      ? route.answer({ params, query, body, earlier })
      : route.answer;
    if (result === undefined) return new Response(null, { status: 204 });
    return result instanceof Response ? result : Response.json(result);
  }

  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    try {
      return await answer(request);
    } catch (error) {
      state.problems.push(`${request.method} ${request.url}: ${error}`);
      return new Response(null, { status: 400 });
    }
  });

  return Object.assign(state, {
    url: `http://127.0.0.1:${server.addr.port}`,
    reset: () => Object.assign(state, { sent: [], problems: [], inject: undefined }),
    [Symbol.asyncDispose]: () => server.shutdown(),
  });
}

function findRoute(service: Service, line: string) {
  const [method, path] = line.split(/[ ?]/);
  for (const [name, route] of Object.entries(service.routes)) {
    const [routeMethod, pathname = ""] = name.split(" ");
    const match = new URLPattern({ pathname }).exec({ pathname: path ?? "" });
    if (match && method === routeMethod) return { route, params: match.pathname.groups };
  }
  throw new Error("no such route");
}

async function readBody(request: Request) {
  const text = await request.text();
  const type = request.headers.get("content-type");
  if (text === "") return undefined;
  if (type === "application/json") return JSON.parse(text);
  if (type === "application/x-www-form-urlencoded") {
    return Object.fromEntries(new URLSearchParams(text));
  }
  throw new Error(`a body of type ${type}`);
}
