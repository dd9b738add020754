/** How the gateway reaches the routes of `mcp-in`, and what their refusals mean. */
import type { NodeRedConfig } from "../../config/config.ts";
import type { Problem } from "../../model.ts";
import { basicAuthorization, networkCause } from "../../net/outbound.ts";
import { PostClient } from "../../net/post_client.ts";
import type { Route } from "../source.ts";
import { ROUTE_PREFIX } from "./subflows.ts";

const PROBE_TIMEOUT_MS = 5_000;

export function createFlowClient(
  config: NodeRedConfig,
  flowUrl: string,
  caCertificates: string | undefined,
): PostClient {
  const behindSameProxy = new URL(flowUrl).origin === new URL(config.url).origin;
  const login = config.flowAuth ?? (behindSameProxy ? config.basicAuth : undefined);
  return new PostClient(flowUrl, {
    "content-type": "application/json",
    "x-flowgate-secret": config.secret,
    ...login && { authorization: basicAuthorization(login) },
  }, caCertificates);
}

export function pathOf(route: Route): string {
  return ROUTE_PREFIX + encodeURIComponent(route.id.toWellFormed());
}

export interface Refusal extends Problem {
  readonly code:
    | "stale"
    | "no-route"
    | "secret"
    | "login"
    | "too-large"
    | "unexpected"
    | "unreachable";
}

/**
 * Why an answer is not `mcp-in` taking the calls, if it is not. After all but `unexpected`, no flow
 * has started.
 */
export function refusalOf(
  status: number,
  headers: ReadonlyMap<string, string>,
): Refusal | undefined {
  if (status === 200 && headers.get("content-type") === "application/x-ndjson") return undefined;
  switch (headers.get("x-flowgate-refusal") ?? status) {
    case "stale":
      return {
        code: "stale",
        message: "The node that is running differs from the one that was deployed.",
        fix: "Deploy again.",
      };
    case "no-secret":
      return {
        code: "secret",
        message: "Node-RED does not have the shared secret.",
        fix: "Run flowgate install.",
      };
    case "wrong-secret":
      return {
        code: "secret",
        message: "Node-RED has another secret than nodeRed.secret.",
        fix: "Run flowgate install.",
      };
    case 401:
    case 403:
      return {
        code: "login",
        message: `Node-RED's flow routes answered ${status}.`,
        fix: "Set nodeRed.flowAuth to httpNodeAuth.",
      };
    case 404:
      return {
        code: "no-route",
        message: "Node-RED has no route for it.",
        fix: "Check that the flows are running, and that nodeRed.flowUrl has httpNodeRoot.",
      };
    case 413:
      return {
        code: "too-large",
        message: "The arguments are larger than Node-RED accepts.",
        fix: "Raise its apiMaxLength.",
      };
    default:
      return {
        code: "unexpected",
        message: `Status ${status} came back, not mcp-in's answer.`,
        fix: "Check nodeRed.flowUrl.",
      };
  }
}

export interface Ping {
  /** The address that `id` is appended to. */
  callback: string;
  id: string;
}

/**
 * Asks a node whether it takes our secret, running no flow. With `ping`, the node also posts a
 * callback.
 */
export function probe(client: PostClient, route: Route, ping?: Ping): Promise<Refusal | undefined> {
  const { promise, resolve } = Promise.withResolvers<Refusal | undefined>();
  const unreachable = (cause: string): void => {
    resolve({
      code: "unreachable",
      message: `Node-RED's flow routes cannot be reached: ${cause}.`,
      fix: "Check nodeRed.flowUrl.",
    });
  };
  const body = JSON.stringify({
    calls: [],
    ...ping && { ping: ping.id, gateway: { callback: ping.callback } },
  });
  const abandon = client.post(pathOf(route), body, {
    onHead: (status, headers) => resolve(refusalOf(status, headers)),
    onData: () => {},
    onEnd: () => {},
    onError: (error) => unreachable(networkCause(error)),
  });
  const timer = setTimeout(
    () => unreachable(`no answer within ${PROBE_TIMEOUT_MS / 1000} s`),
    PROBE_TIMEOUT_MS,
  );
  return promise.finally(() => {
    clearTimeout(timer);
    abandon();
    client.closeIdle();
  });
}
