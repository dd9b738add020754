import { createServer, request as forward, type Server } from "node:http";

/**
 * The suite sends no token, and the gateway has no open mode. This adds one, and keeps `Host` and
 * `Origin`.
 */
export function startTokenProxy(port: number, target: string, token: string): Promise<Server> {
  const server = createServer((request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const upstream = forward(target + request.url, {
      method: request.method,
      headers,
      agent: false,
    }, (answer) => {
      response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.on("error", () => response.destroy()).pipe(response);
    });
    upstream.on("error", () => response.destroy());
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  });
  return new Promise((resolve) => server.listen(port, "127.0.0.1", () => resolve(server)));
}
