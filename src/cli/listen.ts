// Opens the listening sockets.

import type { Config } from "../config/config.ts";
import { answerCallback } from "../http/callback.ts";
import { errorResponse, urlOf } from "../http/http_error.ts";
import { messageOf, ProblemError } from "../model.ts";
import { type ListenAddress, withoutBrackets } from "../net/address.ts";
import type { Log } from "../observe/log.ts";
import type { OpenCalls } from "../sources/node_red/open_calls.ts";

export interface Listener {
  port: number;
  /** Takes no more connections, and resolves when those that are open have had their answers. */
  shutdown(): Promise<void>;
}

/** `key` is the setting to name if the address is taken. */
export function listen(
  key: string,
  { host, port }: ListenAddress,
  handle: (request: Request, peer: string) => Promise<Response>,
): Listener {
  try {
    const options = {
      hostname: withoutBrackets(host),
      port,
      onListen: (address: Deno.NetAddr) => void (port = address.port),
    };
    const server = Deno.serve(
      options,
      (request, { remoteAddr }) => handle(request, remoteAddr.hostname),
    );
    return { port, shutdown: () => server.shutdown() };
  } catch (error) {
    throw new ProblemError(
      "listen",
      `Cannot listen on ${host}:${port}: ${messageOf(error)}.`,
      `Stop what holds it, or change ${key}.`,
    );
  }
}

/**
 * Takes callbacks on a free port, for a command that may run beside a serving gateway.
 * `url` stands in for `internal.url`.
 */
export function listenForCallbacks(
  config: Config,
  calls: OpenCalls,
  log: Log,
): Listener & { url: string } {
  const listener = listen(
    "internal.listen",
    { ...config.internal.listen, port: 0 },
    async (request) => {
      try {
        return await answerCallback(request, urlOf(request).pathname, calls, config.limits);
      } catch (error) {
        return errorResponse(error, log);
      }
    },
  );
  return { ...listener, url: `http://${new URL(config.internal.url).hostname}:${listener.port}` };
}
