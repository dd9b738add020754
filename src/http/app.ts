// What the two listeners share: a Hono app whose paths are normalised and whose errors are JSON.

import { Hono } from "hono";
import type { Log } from "../observe/log.ts";
import { errorResponse, notFound, urlOf } from "./http_error.ts";

/** What a handler finds in `context.env`. */
export interface Connection {
  /** The IP address at the other end. */
  readonly peer: string;
  readonly url: URL;
}

export type App = Hono<{ Bindings: Connection }>;

export function createApp(log: Log): App {
  // Hono's own path is percent-decoded, so it would not be the one that a proxy's rules saw.
  const app: App = new Hono({ getPath: (_request, options) => options!.env!.url.pathname });
  app.notFound(() => errorResponse(notFound(), log));
  app.onError((error) => errorResponse(error, log));
  return app;
}

/** Never rejects. */
export async function dispatch(
  app: App,
  request: Request,
  peer: string,
  log: Log,
): Promise<Response> {
  try {
    return await app.fetch(request, { peer, url: urlOf(request) });
  } catch (error) {
    return errorResponse(error, log);
  }
}
