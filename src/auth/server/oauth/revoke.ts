// `/oauth/revoke`: a client gives a token back (RFC 7009).

import { deleteGrant, deleteToken, findGrant, findToken } from "../../../store/grants.ts";
import type { Db, GrantRow } from "../../../store/tables.ts";
import { familyOf } from "../../accounts/secrets.ts";
import { hashOf } from "../../../net/secret.ts";
import type { SignInContext } from "../context.ts";
import { readForm } from "../requests.ts";
import { clientIdOf } from "./client_id.ts";
import { announceEnd, invalidGrant } from "./grants.ts";

/** A refresh token takes its whole grant along (2.1). An unknown token is no error (2.2). */
export async function revokeToken(context: SignInContext): Promise<Response> {
  const { http, store, watch } = context;
  const form = await readForm(context);
  const token = form.require("token");
  const grant = await store.read((db) => grantOf(db, token, context.now()));
  if (!grant) return http.body(null);
  if ((clientIdOf(context, form) ?? grant.clientId) !== grant.clientId) {
    throw invalidGrant("The token was issued to another client.", grant);
  }
  if (familyOf(token)) {
    await store.write((db) => deleteGrant(db, grant.id));
    await announceEnd(context, grant, "The client revoked its refresh token.");
  } else {
    await store.write((db) => deleteToken(db, hashOf(token)));
    await watch.look();
  }
  return http.body(null);
}

async function grantOf(db: Db, token: string, now: number): Promise<GrantRow | undefined> {
  const family = familyOf(token);
  if (family) return findGrant(db, "familyHash", hashOf(family), now);
  const row = await findToken(db, hashOf(token));
  return row && findGrant(db, "id", row.grantId, now);
}
