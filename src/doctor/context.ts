// What every check of `doctor` is given, and the requests that they share.

import type { Config } from "../config/config.ts";
import type { ListenAddress } from "../net/address.ts";
import { type Fetch, fetchText, type TextResponse } from "../net/outbound.ts";
import { Log } from "../observe/log.ts";

import { databaseFile } from "../store/folder.ts";
import { Store } from "../store/store.ts";
import type { LiveCatalogue } from "../catalogue/live_catalogue.ts";

/** What the checks are given to work with. */
export interface DoctorContext {
  readonly config: Config;
  readonly fetch: Fetch;
  /** Throws if the address is taken. */
  readonly listen: (
    address: ListenAddress,
    handle: (request: Request) => Promise<Response>,
  ) => Listening;
  readonly now: () => number;
  /** How long Node-RED's callback may take to arrive. */
  readonly callbackMs: number;
  /** Set where the gateway checks itself. The checks then use what it has open and has read. */
  readonly running?: { readonly catalogue: LiveCatalogue; readonly store: Store | undefined };
}

export interface Listening {
  port: number;
  shutdown(): Promise<void>;
}

const TIMEOUT_MS = 5_000;
const MAX_BYTES = 1024 * 1024;

/** Throws, with a short cause, if nothing answers. */
export function fetchPage(
  fetch: Fetch,
  url: string,
  init: RequestInit = {},
): Promise<TextResponse> {
  return fetchText(fetch, url, { ...init, timeoutMs: TIMEOUT_MS, maxBytes: MAX_BYTES });
}

/** Whether a gateway's internal listener answers at this origin. */
export async function gatewayAnswersAt(fetch: Fetch, origin: string): Promise<boolean> {
  const response = await fetchPage(fetch, `${origin}/healthz`).catch(() => undefined);
  return response?.status === 200 && response.text === "ok\n";
}

/** For parts of the gateway whose warnings the report gives in its own form. */
export function silentLog(): Log {
  return new Log({ format: "text", level: "error", write(): void {} });
}

/** Undefined if there is none yet, because looking must not make one. */
export function existingStore(config: Config): Store | undefined {
  const { store } = config;
  return store?.kind === "sqlite" && isMissing(databaseFile(store.folder))
    ? undefined
    : Store.of(config);
}

/** A file that this user may not see is not missing. Opening it gives the right error. */
function isMissing(file: string): boolean {
  try {
    return !Deno.statSync(file);
  } catch (error) {
    return error instanceof Deno.errors.NotFound;
  }
}
