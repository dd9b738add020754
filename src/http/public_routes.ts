import type { Config, ServerConfig } from "../config/config.ts";
import { ProtectedResource } from "../auth/protected_resource.ts";
import { isAllowedOrigin, preflight, shareWith } from "./cors.ts";
import {
  answerAuthorizationServerMetadata,
  answerRegistration,
  answerResourceMetadata,
} from "./discovery.ts";
import { errorResponse, HttpError, notFound, urlOf } from "./http_error.ts";
import { answerMcp } from "./mcp_endpoint.ts";
import { TrustedProxies } from "./proxies.ts";
import type { RequestContext, Services } from "./context.ts";

interface Route {
  server: ServerConfig;
  resource: ProtectedResource;
  methods: string;
  answer: (context: RequestContext) => Promise<Response>;
}

/** The public listener for one configuration: MCP and discovery, and nothing else. */
export class PublicRoutes {
  /** Several servers share a path only where `filterHost` tells them apart. */
  readonly #routes = new Map<string, Route[]>();
  /** By all the settings that each rests on. */
  readonly #resources = new Map<string, ProtectedResource>();
  readonly #proxies: TrustedProxies;

  /**
   * A server whose settings are as they were in `earlier` keeps the tokens that it has verified.
   */
  constructor(
    private readonly config: Config,
    private readonly services: Services,
    earlier?: PublicRoutes,
  ) {
    this.#proxies = new TrustedProxies(config.trustedProxies);
    for (const server of config.servers) {
      const settings = JSON.stringify([server, config.servers.map(({ url }) => url)]);
      const resource = (earlier && earlier.#resources.get(settings)) ??
        createResource(server, config, services);
      this.#resources.set(settings, resource);
      this.#addRoutes(server, resource);
    }
  }

  /**
   * Contacts each provider now, so that the first sign-in need not wait and problems show at
   * start-up.
   */
  async warmUp(): Promise<void> {
    await Promise.all([...this.#resources.values()].map((resource) => resource.warmUp()));
  }

  async handle(request: Request, peer: string): Promise<Response> {
    const { config, services } = this;
    let sharedWith: string | undefined;
    let response: Response;
    try {
      const { server, resource, methods, answer } = this.#find(request, peer);
      sharedWith = this.#checkOrigin(request, server);
      const address = (): string => this.#proxies.clientAddress(request, peer);
      response = request.method === "OPTIONS"
        ? preflight(request, methods)
        : await answer({ request, config, server, resource, services, address });
    } catch (error) {
      response = errorResponse(error, services.log);
    }
    if (sharedWith !== undefined) shareWith(sharedWith, response);
    return response;
  }

  #addRoutes(server: ServerConfig, resource: ProtectedResource): void {
    const base = `/mcp/${server.path}`;
    const add = (path: string, methods: string, answer: Route["answer"]): void => {
      this.#routes.set(path, [...this.#routes.get(path) ?? [], {
        server,
        resource,
        methods,
        answer,
      }]);
    };
    // The RFCs put the well-known part before the path; many clients look after it.
    const addWellKnown = (name: string, answer: Route["answer"]): void => {
      add(`/.well-known/${name}${base}`, "GET, HEAD", answer);
      add(`${base}/.well-known/${name}`, "GET, HEAD", answer);
    };
    add(base, "POST", answerMcp);
    addWellKnown("oauth-protected-resource", answerResourceMetadata);
    if (server.auth.dcrShim) {
      addWellKnown("oauth-authorization-server", answerAuthorizationServerMetadata);
      add(`${base}/oauth/register`, "POST", answerRegistration);
    }
  }

  #find(request: Request, peer: string): Route {
    const url = urlOf(request);
    const route = this.#routes.get(url.pathname)?.find(({ server }) => {
      return !server.filterHost ||
        new URL(server.publicUrl).hostname === this.#proxies.hostName(request, url, peer);
    });
    if (!route) throw notFound();
    return route;
  }

  /** The request's origin, if it has one that is allowed. */
  #checkOrigin(request: Request, server: ServerConfig): string | undefined {
    const origin = request.headers.get("origin") ?? undefined;
    if (origin === undefined || isAllowedOrigin(origin, this.config, server)) return origin;
    const message =
      "A request from a browser origin that is not allowed was refused. If it is yours, " +
      "add it to origins.";
    this.services.log.once(`origin ${server.key}`, "warn", message, {
      server: server.key,
      origin: origin.slice(0, 200),
    });
    throw new HttpError(
      403,
      "forbidden_origin",
      "This origin is not allowed. The operator can add it to origins.",
    );
  }
}

function createResource(
  server: ServerConfig,
  { servers }: Config,
  services: Services,
): ProtectedResource {
  const { providers, log, now, toolbox } = services;
  const toolScopes = (): readonly string[] =>
    toolbox.catalogue.current.servers.get(server.key)?.scopes ?? [];
  return new ProtectedResource(server, { servers, providers, log, now, toolScopes });
}
