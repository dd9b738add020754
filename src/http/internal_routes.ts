import { CALLBACK_PATH } from "../sources/node_red/source.ts";
import { answerCallback } from "./callback.ts";
import { answerConsole } from "../console/page.ts";
import { errorResponse, methodNotAllowed, notFound, urlOf } from "./http_error.ts";
import { answerMetrics } from "./metrics_page.ts";
import { holdsToken, requireLoopbackOrToken, requireOwnHost } from "./operator_access.ts";
import type { Services } from "./context.ts";

/**
 * The internal listener: callbacks, health, metrics and the console. It is never put behind the
 * public proxy.
 */
export class InternalRoutes {
  /** Set at shutdown, so that a load balancer stops sending requests before the listener closes. */
  stopping = false;

  constructor(private readonly services: Services) {}

  async handle(request: Request, peer: string): Promise<Response> {
    const { toolbox: { catalogue }, log } = this.services;
    try {
      const url = urlOf(request);
      const { pathname } = url;
      if (pathname.startsWith(CALLBACK_PATH)) {
        return await answerCallback(request, pathname, catalogue.calls, catalogue.config.limits);
      }
      if (pathname === "/healthz") return new Response("ok\n");
      if (pathname === "/readyz") return this.#readiness();
      if (pathname === "/" || pathname === "/metrics") return this.#forOperator(request, url, peer);
      throw notFound();
    } catch (error) {
      return errorResponse(error, log);
    }
  }

  #forOperator(request: Request, url: URL, peer: string): Response {
    const { internal } = this.services.toolbox.catalogue.config;
    const wantsMetrics = url.pathname === "/metrics";
    // Prometheus names a target as it found it, often by an address that nobody configured.
    if (!(wantsMetrics && holdsToken(request, internal))) requireOwnHost(url, internal);
    requireLoopbackOrToken(request, peer, internal);
    if (request.method !== "GET" && request.method !== "HEAD") throw methodNotAllowed("GET, HEAD");
    return wantsMetrics ? answerMetrics(this.services) : answerConsole(url, this.services);
  }

  #readiness(): Response {
    if (this.stopping) return new Response("stopping\n", { status: 503 });
    if (this.services.toolbox.catalogue.current.loaded) return new Response("ready\n");
    return new Response("Node-RED has not been read yet; the log says why\n", { status: 503 });
  }
}
