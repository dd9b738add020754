/**
 * A map for what lives as long as one request. A `Map` that grows and shrinks links each of its
 * discarded tables to the next, with their values, so that only a full collection frees any of them.
 */
export class TransientMap<K, V> {
  readonly #slots = new Map<K, { value: V | undefined }>();

  get(key: K): V | undefined {
    return this.#slots.get(key)?.value;
  }

  set(key: K, value: V): void {
    this.#slots.set(key, { value });
  }

  delete(key: K): void {
    const slot = this.#slots.get(key);
    if (slot) slot.value = undefined;
    this.#slots.delete(key);
  }

  /** A copy, so that the caller may delete as it goes. */
  values(): V[] {
    return Array.from(this.#slots.values(), ({ value }) => value!);
  }
}
