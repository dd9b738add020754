// Turns a person's tokens into a row of the store and back, with `storeKey`.

import type { Config } from "../../config/config.ts";
import { hashOf } from "../../net/secret.ts";
import type { Store } from "../../store/store.ts";
import { ensureStoreKey, storeKeysOf } from "../../store/store_keys.ts";
import type { ConnectionRow } from "../../store/tables.ts";
import { decrypt, encrypt } from "../../net/encryption.ts";

export interface Tokens {
  /** What a flow gets. */
  readonly access?: string | undefined;
  /** What the gateway renews it with, or asks a provider with. */
  readonly refresh?: string | undefined;
  readonly renewAt?: number | undefined;
  readonly expiresAt?: number | undefined;
  /** The sign-in whose token stands in for `refresh`: its provider's key, and its row's id. */
  readonly signIn?: { readonly provider: string; readonly id: string } | undefined;
}

/** It is encrypted whole, so a row that is moved to another person or service does not work. */
export interface Contents extends Tokens {
  readonly sub: string;
  readonly name: string;
  /** Who issued the tokens, and to which client. */
  readonly service: string;
  /** The provider may have replaced `refresh`, in an answer that was lost. */
  readonly mayBeSpent?: boolean;
}

export class Vault {
  constructor(private readonly store: Store, private readonly config: () => Config) {}

  /** Of the key that encrypts. Undefined while there is none. */
  get keyId(): string | undefined {
    const [key] = this.#keys();
    return key && idOf(key);
  }

  /** Not for use inside a write. Throws `StoreError`. */
  async seal(contents: Contents): Promise<Pick<ConnectionRow, "keyId" | "sealed">> {
    const key = this.#keys()[0] ?? await this.#makeKey();
    return { keyId: idOf(key), sealed: await encrypt("tokens", contents, key) };
  }

  async newRow(contents: Contents, now: number): Promise<ConnectionRow & { sub: string }> {
    const { sub, name } = contents;
    const unused = { usedAt: null, refusedAt: null, leasedUntil: 0, checkAt: null };
    const id = crypto.randomUUID();
    return { id, sub, name, createdAt: now, ...unused, ...await this.seal(contents) };
  }

  /** Undefined if no key fits, or the tokens are not this row's own. */
  async open({ sub, name, keyId, sealed }: ConnectionRow): Promise<Contents | undefined> {
    const key = this.#keys().find((key) => idOf(key) === keyId);
    const contents = key === undefined ? undefined : await decrypt<Contents>("tokens", sealed, key);
    return contents?.name === name && (sub === null || contents.sub === sub) ? contents : undefined;
  }

  #keys(): string[] {
    return storeKeysOf(this.config());
  }

  #makeKey(): Promise<string> {
    return this.store.write(() => Promise.resolve(ensureStoreKey(this.config())));
  }
}

function idOf(key: string): string {
  return hashOf(`flowgate key id\n${key}`).slice(0, 16);
}
