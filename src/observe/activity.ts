/** What the console remembers of recent traffic. It never holds a call's arguments. */
import { type AuditListener, type CallRecord, hasEnded, type RequestRefusal } from "./audit.ts";
import { Timeline, type Tone } from "./timeline.ts";

export const RECENT_ROWS = 50;

export interface ActivityEvent {
  /** Milliseconds since the epoch. */
  readonly time: number;
  readonly server: string;
  /** The tool, or the stage of a refusal that came before any tool was named. */
  readonly what: string;
  /** The caller's `sub`, or the address of one who has none. */
  readonly who: string;
  readonly client: string | undefined;
  readonly tone: Tone;
  readonly outcome: string;
  readonly reason: string;
  readonly durationMs: number | undefined;
}

export class Recent {
  readonly #ring: ActivityEvent[] = [];
  #next = 0;

  add(event: ActivityEvent): void {
    this.#ring[this.#next] = event;
    this.#next = (this.#next + 1) % RECENT_ROWS;
  }

  newestFirst(): ActivityEvent[] {
    return [...this.#ring.slice(this.#next), ...this.#ring.slice(0, this.#next)].reverse();
  }
}

export class Activity implements AuditListener {
  readonly timeline = new Timeline();
  readonly calls = new Recent();
  /** Kept apart, so that a busy tool does not push out the refusal that someone is asking about. */
  readonly refusals = new Recent();

  constructor(private readonly now: () => number) {}

  onCall({ server, tool, sub, client, decision, outcome, reason, durationMs }: CallRecord): void {
    const time = this.now();
    const tone = decision === "refused"
      ? "refused"
      : outcome === "ok" || !hasEnded(outcome)
      ? "answered"
      : "failed";
    const minute = this.timeline.at(time);
    minute[tone]++;
    if (tone !== "refused" && hasEnded(outcome)) minute.time(durationMs);
    const recent = tone === "refused" ? this.refusals : this.calls;
    recent.add({ time, server, what: tool, who: sub, client, tone, outcome, reason, durationMs });
  }

  onRefusal({ server, stage, code, reason, address, sub, flood }: RequestRefusal): void {
    const time = this.now();
    this.timeline.at(time).refused++;
    if (flood) return;
    this.refusals.add({
      time,
      server,
      what: `(${stage})`,
      who: sub ?? address,
      client: undefined,
      tone: "refused",
      outcome: code,
      reason,
      durationMs: undefined,
    });
  }
}
