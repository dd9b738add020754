// Encrypts the arguments that are kept only to be shown. They may hold a PIN, which whoever gets
// the store's file must not find in it after the call has ended.

import type { LiveCatalogue } from "../../catalogue/live_catalogue.ts";
import type { JsonObject } from "../../model.ts";
import { decrypt, encrypt } from "../../net/encryption.ts";
import { knownSecretsOf, sharedSecretInWrite, sharedSecretsOf } from "../shared_secret.ts";
import type { JobContext } from "./context.ts";

/** Not for use inside a write. Throws `StoreError`. */
export async function seal({ catalogue, store }: JobContext, args: JsonObject): Promise<string> {
  const [secret] = await sharedSecretsOf(catalogue, store);
  return await encrypt("arguments", args, secret);
}

export async function sealInWrite(catalogue: LiveCatalogue, args: JsonObject): Promise<string> {
  return await encrypt("arguments", args, await sharedSecretInWrite(catalogue));
}

/** Undefined if there are none, or their secret is gone. */
export async function unseal(
  catalogue: LiveCatalogue,
  sealed: string | undefined,
): Promise<JsonObject | undefined> {
  if (!sealed) return undefined;
  for (const secret of knownSecretsOf(catalogue)) {
    const args = await decrypt<JsonObject>("arguments", sealed, secret);
    if (args) return args;
  }
  return undefined;
}
