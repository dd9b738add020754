import { connect, createServer, type Socket } from "node:net";
import { freePort } from "./process.ts";

export interface Relay extends AsyncDisposable {
  url: string;
  /** How many it has taken so far. */
  connections: number;
  /** All that clients have sent through it. */
  sent: string;
  /** Drops the connections that are open. */
  cut(): void;
  /** Loses what clients send from now on, on the connections that are open. */
  stall(): void;
}

/** Passes bytes to a loopback port, so that a test can break the connection. */
export function startRelay(targetPort: number): Relay {
  const port = freePort();
  const sockets = new Set<Socket>();
  const clients = new Set<Socket>();
  const server = createServer((near) => {
    relay.connections++;
    const far = connect(targetPort, "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    clients.add(near);
    near.pipe(far).pipe(near);
    near.on("data", (chunk) => relay.sent += chunk);
  }).listen(port, "127.0.0.1");
  const relay: Relay = {
    url: `http://127.0.0.1:${port}`,
    connections: 0,
    sent: "",
    cut: () => sockets.forEach((socket) => socket.destroy()),
    stall: () => clients.forEach((socket) => socket.unpipe().resume()),
    [Symbol.asyncDispose]() {
      relay.cut();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
  return relay;
}
