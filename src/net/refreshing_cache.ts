// A value that is fetched from elsewhere, shared by callers and kept fresh.

import { messageOf } from "../model.ts";

/** The least time between two attempts after one has failed. */
const RETRY_MS = 2_000;
/** How long a good value is used before it is fetched again, in the background. */
const FRESH_MS = 10 * 60_000;

/** Something fetched from a provider. The last good value stays while the provider is away. */
export class RefreshingCache<T> {
  /** What the last attempt threw, if it failed. */
  error: unknown;
  #value: T | undefined;
  #dueAt = -Infinity;
  #fetching: Promise<void> | undefined;

  /** `onProblem` is called when the problem changes, with undefined once it is gone. */
  constructor(
    private readonly load: () => Promise<T>,
    private readonly now: () => number,
    private readonly onProblem: (problem: string | undefined) => void,
  ) {}

  /** Why the last attempt failed, if it did. */
  get problem(): string | undefined {
    return this.error === undefined ? undefined : messageOf(this.error);
  }

  /** What is known, without waiting. */
  peek(): T | undefined {
    if (this.now() >= this.#dueAt) void this.refresh();
    return this.#value;
  }

  /**
   * True after a long quiet time, in which the value may have been withdrawn with nobody looking.
   */
  get isOverdue(): boolean {
    return this.problem === undefined && this.now() >= this.#dueAt + FRESH_MS;
  }

  /**
   * What is known. It waits for an attempt that is due or under way only if that is nothing, or is
   * overdue.
   */
  async get(): Promise<T | undefined> {
    if (this.peek() === undefined || this.isOverdue) await this.settled();
    return this.#value;
  }

  async settled(): Promise<void> {
    await this.#fetching;
  }

  /** Callers share one attempt. It never rejects. */
  refresh(): Promise<void> {
    return this.#fetching ??= this.load().then((value) => {
      this.#value = value;
      this.#conclude(undefined, FRESH_MS);
    }, (error: unknown) => this.#conclude(error, RETRY_MS));
  }

  #conclude(error: unknown, pauseMs: number): void {
    this.#fetching = undefined;
    this.#dueAt = this.now() + pauseMs;
    const earlier = this.problem;
    this.error = error;
    if (this.problem !== earlier) this.onProblem(this.problem);
  }
}
