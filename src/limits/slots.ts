/** Counts what is in flight, for each key and in all. A key that holds nothing takes no memory. */
export class Slots {
  readonly #held = new Map<string, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  heldBy(key: string): number {
    return this.#held.get(key) ?? 0;
  }

  /** Takes a slot, or says which limit is reached. */
  take(key: string, perKey: number, inAll: number): "taken" | "key-full" | "all-full" {
    const held = this.heldBy(key);
    if (held >= perKey) return "key-full";
    if (this.#total >= inAll) return "all-full";
    this.#held.set(key, held + 1);
    this.#total++;
    return "taken";
  }

  release(key: string): void {
    const held = this.#held.get(key)! - 1;
    if (held === 0) this.#held.delete(key);
    else this.#held.set(key, held);
    this.#total--;
  }
}
