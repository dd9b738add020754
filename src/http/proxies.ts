// Finds a client's address and host name behind a reverse proxy.

import ipaddr from "ipaddr.js";

type Address = ipaddr.IPv4 | ipaddr.IPv6;

/**
 * Says who a request is from, believing `X-Forwarded-*` only from the proxies that the operator
 * named.
 */
export class TrustedProxies {
  readonly #ranges: [Address, number][];

  constructor(ranges: readonly string[]) {
    this.#ranges = ranges.map((range) => ipaddr.parseCIDR(range));
  }

  /**
   * The nearest address that is not a trusted proxy. An IPv6 address stands for its /64, which one
   * client may hold.
   */
  clientAddress(request: Request, peer: string): string {
    const hops = request.headers.get("x-forwarded-for")?.split(",") ?? [];
    let address = parse(peer);
    while (address && this.#trusts(address)) {
      const earlier = parse(withoutPort(hops.pop() ?? ""));
      if (!earlier) break;
      address = earlier;
    }
    if (address?.kind() !== "ipv6" || address.range() === "loopback") {
      return address?.toString() ?? peer;
    }
    return `${ipaddr.IPv6.networkAddressFromCIDR(`${address.toString().split("%")[0]}/64`)}/64`;
  }

  /**
   * The host name that the client asked for. It only chooses among servers, and is never
   * advertised.
   */
  hostName(request: Request, url: URL, peer: string): string {
    const forwarded = request.headers.get("x-forwarded-host")?.split(",").at(-1)?.trim();
    const proxy = forwarded && parse(peer);
    const isBelieved = proxy && this.#trusts(proxy) && URL.canParse(`http://${forwarded}`);
    return (isBelieved ? new URL(`http://${forwarded}`) : url).hostname.replace(/\.$/, "");
  }

  #trusts(address: Address): boolean {
    return this.#ranges.some((range) => range[0].kind() === address.kind() && address.match(range));
  }
}

/**
 * Some proxies write `ADDRESS:PORT`. Unread, that would make all their clients share one address's
 * limits.
 */
function withoutPort(hop: string): string {
  return hop.trim().replace(/^(?:\[(.+)\]|([\d.]+))(?::\d+)?$/, "$1$2");
}

function parse(text: string): Address | undefined {
  return ipaddr.isValid(text.trim()) ? ipaddr.process(text.trim()) : undefined;
}
