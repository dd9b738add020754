// People's own accounts at other services: whose token a call gets, and how each one stands.

import { LRUCache } from "lru-cache";
import type { Config } from "../../config/config.ts";
import { type ConnectionConfig, findConnection } from "../../config/connections.ts";
import { type Caller, isSignedInPerson, problemOf } from "../../model.ts";
import { MINUTE_MS } from "../../net/time.ts";
import { listConnectionRows, updateConnection } from "../../store/connections.ts";
import type { TokenContext } from "./context.ts";
import { type Breakage, examine, type FreshToken, freshToken } from "./fresh_token.ts";
import { Upkeep } from "./upkeep.ts";
import { Vault } from "./vault.ts";

const MAX_REMEMBERED = 5_000;
/** Then the store is read again, and told of the use. */
const REMEMBER_MS = 5 * MINUTE_MS;

/** What pages show of one person's connection. It holds no token. */
export interface ConnectionState {
  readonly sub: string;
  readonly connection: ConnectionConfig;
  readonly createdAt: number;
  readonly usedAt: number | null;
  readonly breakage: Breakage | undefined;
}

interface Remembered {
  readonly token: Promise<FreshToken>;
  readonly config: Config;
  readonly revision: number | undefined;
  until: number;
}

export class Connections {
  readonly context: TokenContext;
  readonly upkeep: Upkeep;
  readonly #remembered = new LRUCache<string, Remembered>({ max: MAX_REMEMBERED });
  readonly #loading = new Set<Promise<unknown>>();

  constructor(dependencies: Omit<TokenContext, "vault">) {
    this.context = { ...dependencies, vault: new Vault(dependencies.store, dependencies.config) };
    this.upkeep = new Upkeep(this.context);
  }

  /** Undefined unless the caller came with a person's own token. Throws `StoreError`. */
  tokenFor(caller: Caller, key: string): Promise<FreshToken> | undefined {
    if (!isSignedInPerson(caller)) return undefined;
    const { sub } = caller;
    const { watch: { revision }, now } = this.context;
    const [config, name] = [this.context.config(), `${key} ${sub}`];
    const known = this.#remembered.get(name);
    const isCurrent = known?.config === config && revision !== undefined &&
      known.revision === revision && now() < known.until;
    if (isCurrent) return known.token;

    const connection = findConnection(config, key);
    if (!connection) return Promise.resolve({ is: "missing" });
    const token = freshToken(this.context, connection, sub);
    const entry = { token, config, revision, until: Infinity };
    this.#remembered.set(name, entry);
    const loading = token.then((fresh) => {
      entry.until = fresh.is === "ready" ? Math.min(fresh.until, now() + REMEMBER_MS) : 0;
      return fresh.is === "ready" ? this.#noteUse(fresh.id) : undefined;
    }, () => entry.until = 0).finally(() => this.#loading.delete(loading));
    this.#loading.add(loading);
    return token;
  }

  /** One person's, or everyone's. */
  async list(sub?: string): Promise<ConnectionState[]> {
    const states: ConnectionState[] = [];
    for (const row of await this.context.store.read((db) => listConnectionRows(db, sub))) {
      const connection = findConnection(this.context.config(), row.name);
      if (!connection) continue;
      const found = await examine(this.context, connection, row);
      const { createdAt, usedAt } = row;
      const breakage = typeof found === "string" ? found : undefined;
      states.push({ sub: row.sub!, connection, createdAt, usedAt, breakage });
    }
    return states;
  }

  /** A token that has been rotated must be stored before the store closes. */
  async settled(): Promise<void> {
    await Promise.all([...this.#loading, this.upkeep.settled()]);
  }

  async #noteUse(id: string): Promise<void> {
    const { store, watch, now } = this.context;
    await store.write((db) => updateConnection(db, { id }, { usedAt: now() }))
      .catch((error) => watch.report(problemOf(error)));
  }
}
