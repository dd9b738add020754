// The audit lines of built-in sign-in. None holds a secret, or a name that a stranger typed.

import { RateLimit } from "../../limits/rate_limit.ts";
import type { Log } from "../../observe/log.ts";

export const REFUSAL_LINES_PER_MINUTE = 60;

export type AccountEvent =
  | "invitation.used"
  | "person.signed-in"
  | "password.set"
  | "password.removed"
  | "passkey.added"
  | "passkey.removed"
  | "provider.linked"
  | "provider.unlinked"
  | "client.allowed"
  | "client.denied"
  | "client.connected"
  | "client.disconnected";

export interface EventDetails {
  address: string;
  sub?: string | undefined;
  client?: string;
  clientName?: string;
  resource?: string;
  method?: "passkey" | "password" | "provider";
  provider?: string;
  reason?: string;
}

export class AccountEvents {
  readonly #refusals: RateLimit;

  constructor(private readonly log: Log, now: () => number) {
    this.#refusals = new RateLimit(now);
  }

  /** Call it once the store has the change. */
  record(event: AccountEvent, details: EventDetails): void {
    this.log.audit("account", { event, ...details });
  }

  refused(outcome: string, details: EventDetails): void {
    const fields = { decision: "refused", outcome, ...details };
    if (this.#refusals.take(details.address, REFUSAL_LINES_PER_MINUTE) === 0) {
      return this.log.audit("sign-in", fields);
    }
    this.log.once("flood sign-in", "warn", "Too many refused sign-ins to log each one", fields);
  }
}
