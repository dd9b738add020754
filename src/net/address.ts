// Host names, ports and loopback addresses.

import ipaddr from "ipaddr.js";

/** Whether a host, as a URL spells it or bare, is this machine's loopback. */
export function isLoopback(host: string): boolean {
  const bare = withoutBrackets(host);
  return bare === "localhost" ||
    (ipaddr.isValid(bare) && ipaddr.process(bare).range() === "loopback");
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, "$1");
}

/** `host:port` with the port always written, as Deno's permissions want it. */
export function hostAndPort(url: string): string {
  const { hostname, port, protocol } = new URL(url);
  return `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`;
}

/** A socket to listen on. An IPv6 host keeps its brackets. */
export interface ListenAddress {
  host: string;
  port: number;
}

/** How a program on the same machine reaches a listener. */
export function localUrl({ host, port }: ListenAddress): string {
  const reachable = host === "0.0.0.0" ? "127.0.0.1" : host === "[::]" ? "[::1]" : host;
  return `http://${reachable}:${port}`;
}
