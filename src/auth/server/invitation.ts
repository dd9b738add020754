// `/invite/CODE`: an invited person chooses how to sign in.

import { deleteInvitation, findInvited, type Person } from "../../store/people.ts";
import type { Db } from "../../store/tables.ts";
import { hashOf } from "../../net/secret.ts";
import { whyShutOut } from "../accounts/standing.ts";
import type { SignInContext } from "./context.ts";
import { orShowAgain } from "./forms.ts";
import { prepareMethod } from "./methods/new_method.ts";
import { creationOptions } from "./methods/passkeys.ts";
import { invitationPage } from "./pages/invitation_page.ts";
import { readForm } from "./requests.ts";
import { startSession } from "./session.ts";
import { OPERATOR, SignInError } from "./sign_in_error.ts";

/** It does not use the link up, because messengers fetch links to preview them. */
export async function showInvitation(context: SignInContext): Promise<Response> {
  return invitationPage(context, await readInvited(context));
}

export async function invitationPasskeyOptions(context: SignInContext): Promise<Response> {
  return creationOptions(context, await readInvited(context));
}

export async function acceptInvitation(context: SignInContext): Promise<Response> {
  const { http, events, address } = context;
  const invited = await readInvited(context);
  const form = await readForm(context);
  return orShowAgain(context, async () => {
    const { method, save, announce } = await prepareMethod(context, invited, form);
    const { sub } = await startSession(context, async (db) => {
      // Looked for again as the only writer, so that of parallel uses one wins.
      const person = await requireInvited(db, context);
      await deleteInvitation(db, person.sub);
      await save(db);
      return person;
    });
    events.record("invitation.used", { address, sub, method });
    announce();
    return http.redirect("/account?done=welcome", 303);
  }, async (problem) => invitationPage(context, await readInvited(context), problem));
}

export function invitationHashOf({ http }: SignInContext): string {
  return hashOf(http.req.param("code") ?? "");
}

export function readInvited(context: SignInContext): Promise<Person> {
  return context.store.read((db) => requireInvited(db, context));
}

export async function requireInvited(
  db: Db,
  context: SignInContext,
  hash: string = invitationHashOf(context),
): Promise<Person> {
  const { now } = context;
  const person = await findInvited(db, hash, now());
  if (person && !whyShutOut(person, now())) return person;
  throw new SignInError(
    "invalid_invitation",
    "It has been used, has expired, or was not copied in full.",
    `If you have used it, just sign in. If not, ask ${OPERATOR} for a new link.`,
    { status: 404 },
  );
}
