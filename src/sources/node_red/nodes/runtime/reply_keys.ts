// Decides when `mcp-wait` may send a call, so that no call gets another's reply. One table in the hub
// serves every node.

const MAX_QUEUED = 1_000;

/** A call's claim on the replies with its key. With no key, it claims all that reach its node. */
export interface Claim {
  readonly nodeId: string;
  readonly key: string | undefined;
  /** Once it is held: when it lapses, even if its node has stopped. */
  until: number;
  /** Called when its turn has come. False if its call has ended, which passes the turn on. */
  take(): boolean;
}

/** It has no timer, because a timer ends with its node. Each node that has calls keeps sweeping. */
export class ReplyKeys {
  readonly #queued = new Set<Claim>();
  /** By key, or by its node's id for one with no key. */
  readonly #byKey = new Map<string, Claim>();
  readonly #keyless = new Map<string, Claim>();
  /** How many claims each node holds. */
  readonly #counts = new Map<string, number>();

  get size(): number {
    return this.#queued.size + this.#byKey.size + this.#keyless.size;
  }

  /** False if it would have to wait, and the queue is full. */
  add(claim: Claim): boolean {
    this.#queued.add(claim);
    this.#advance();
    return this.#queued.size <= MAX_QUEUED || !this.#queued.delete(claim);
  }

  /** Takes it out of the queue. A claim that is held can only lapse. */
  withdraw(claim: Claim): void {
    this.#queued.delete(claim);
  }

  /** The claim that a reply with this key, at this node, belongs to. */
  holder(nodeId: string, key: string | undefined): Claim | undefined {
    const claim = this.#keyless.get(nodeId) ??
      (key === undefined ? undefined : this.#byKey.get(key));
    return claim?.nodeId === nodeId ? claim : undefined;
  }

  /** The held claims whose time is up. They hold their keys until they are released. */
  lapsed(now: number): Claim[] {
    return [...this.#byKey.values(), ...this.#keyless.values()].filter(({ until }) => until <= now);
  }

  /** It passes over those that another node has released, or whose time a reply has put off. */
  release(claims: readonly Claim[], lapsedAt: number): void {
    for (const claim of claims) {
      const { nodeId, key, until } = claim;
      const held = key === undefined ? this.#keyless : this.#byKey;
      if (until > lapsedAt || held.get(key ?? nodeId) !== claim) continue;
      held.delete(key ?? nodeId);
      this.#count(nodeId, -1);
    }
    this.#advance();
  }

  #advance(): void {
    // One that waits keeps its place, or later calls could starve it.
    const [keptKeys, keptNodes, awaitedNodes] = [new Set(), new Set(), new Set()];
    for (const claim of this.#queued) {
      const { nodeId, key } = claim;
      const isFree = key === undefined
        ? !this.#counts.has(nodeId) && !awaitedNodes.has(nodeId)
        : !this.#byKey.has(key) && !keptKeys.has(key) &&
          !this.#keyless.has(nodeId) && !keptNodes.has(nodeId);
      if (isFree) this.#grant(claim);
      else {
        awaitedNodes.add(nodeId);
        if (key === undefined) keptNodes.add(nodeId);
        else keptKeys.add(key);
      }
    }
  }

  /** It is held before it is taken, because with runtimeSyncDelivery the reply may come at once. */
  #grant(claim: Claim): void {
    const { nodeId, key } = claim;
    const held = key === undefined ? this.#keyless : this.#byKey;
    this.#queued.delete(claim);
    held.set(key ?? nodeId, claim);
    this.#count(nodeId, 1);
    if (claim.take()) return;
    held.delete(key ?? nodeId);
    this.#count(nodeId, -1);
  }

  #count(nodeId: string, change: number): void {
    const count = (this.#counts.get(nodeId) ?? 0) + change;
    if (count > 0) this.#counts.set(nodeId, count);
    else this.#counts.delete(nodeId);
  }
}
