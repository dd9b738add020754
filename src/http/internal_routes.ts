import { CALLBACK_PATH } from "../node_red/link.ts";
import { answerCallback } from "./callback.ts";
import { errorResponse, notFound, urlOf } from "./http_error.ts";
import type { Parts } from "./visit.ts";

/** The internal listener: callbacks and health. It is never put behind the public proxy. */
export class InternalRoutes {
  /** Set at shutdown, so that a load balancer stops sending requests before the listener closes. */
  stopping = false;

  constructor(private readonly parts: Parts) {}

  async handle(request: Request, _peer: string): Promise<Response> {
    const { toolbox: { catalogue }, log } = this.parts;
    try {
      const { pathname } = urlOf(request);
      if (pathname.startsWith(CALLBACK_PATH)) {
        return await answerCallback(request, pathname, catalogue.calls, catalogue.config.limits);
      }
      if (pathname === "/healthz") return new Response("ok\n");
      if (pathname === "/readyz") return this.#readiness();
      throw notFound();
    } catch (error) {
      return errorResponse(error, log);
    }
  }

  #readiness(): Response {
    if (this.stopping) return new Response("stopping\n", { status: 503 });
    if (this.parts.toolbox.catalogue.current.loaded) return new Response("ready\n");
    return new Response("Node-RED has not been read yet; the log says why\n", { status: 503 });
  }
}
