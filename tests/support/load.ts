/** A small load, bounded in count, that runs beside whatever a test does. */
import { sleep } from "./process.ts";

const MAX_CALLS = 4_000;
const PAUSE_MS = 20;

/**
 * Keeps `width` calls going, each with an id of its own, and notes each that is not answered with
 * its id.
 */
export class Load implements AsyncDisposable {
  readonly ids: string[] = [];
  readonly problems: string[] = [];
  answered = 0;
  #stopped = false;
  readonly #callers: Promise<void>[];

  constructor(
    name: string,
    width: number,
    call: (id: string, index: number) => Promise<{ text: string }>,
  ) {
    this.#callers = Array.from({ length: width }, async () => {
      for (; !this.#stopped; await sleep(PAUSE_MS)) {
        if (this.ids.length === MAX_CALLS) {
          return void this.problems.push("The load ran out before the test ended.");
        }
        const id = `${name}-${this.ids.length}`;
        const { text } = await call(id, this.ids.push(id)).catch((error: unknown) => ({
          text: String(error),
        }));
        if (text !== id) this.problems.push(`${id}: ${text}`);
        this.answered++;
      }
    });
  }

  /** Resolves once this many more calls have ended. */
  async more(count: number): Promise<void> {
    const goal = Math.min(MAX_CALLS, this.answered + count);
    while (this.answered < goal) await sleep(PAUSE_MS);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#callers);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop();
  }
}
