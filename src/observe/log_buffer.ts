// Holds log lines while their destination is slow or full, so that calls never wait for it.

import { pause } from "../net/time.ts";

export const MAX_BUFFERED_CHARACTERS = 4 * 1024 * 1024;
const RETRY_MS = 250;
/** Each write wakes another thread, which would compete with the call that is being answered. */
const GATHER_MS = 20;

const encoder = new TextEncoder();

export class LogBuffer {
  #waiting = "";
  /** The characters of `#waiting`, and of the write that is under way. */
  #size = 0;
  #draining: Promise<void> | undefined;

  /** `write` gives the number of bytes that it took. */
  constructor(private readonly write: (bytes: Uint8Array) => Promise<number>) {}

  /** False if the line was dropped. An empty buffer takes a line of any length. */
  add(line: string): boolean {
    if (this.#size > 0 && this.#size + line.length >= MAX_BUFFERED_CHARACTERS) return false;
    this.#waiting += `${line}\n`;
    this.#size += line.length + 1;
    this.#draining ??= this.#drain();
    return true;
  }

  /** Resolves when all is written, or after `milliseconds`. */
  async flush(milliseconds: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, milliseconds);
    await Promise.race([this.#draining, promise]);
    clearTimeout(timer);
  }

  async #drain(): Promise<void> {
    await pause(GATHER_MS);
    while (this.#waiting !== "") {
      const text = this.#waiting;
      this.#waiting = "";
      for (let bytes = encoder.encode(text); bytes.length > 0;) {
        try {
          bytes = bytes.subarray(await this.write(bytes));
        } catch {
          // There is nowhere to report it. A full disk may have room again later.
          await pause(RETRY_MS);
        }
      }
      this.#size -= text.length;
    }
    this.#draining = undefined;
  }
}
