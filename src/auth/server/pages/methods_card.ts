// The part of the account page that lists, adds and removes ways to sign in.

import { offeredMethods } from "../../../config/sign_in.ts";
import { type Html, html } from "../../../net/html.ts";
import { dayOf } from "../../../net/time.ts";
import type { PasskeyRow } from "../../../store/tables.ts";
import type { SignInContext } from "../context.ts";
import { hostOf } from "../methods/ceremony.ts";
import type { Session } from "../session.ts";
import { hidden, newPasswordForm, passkeyForm } from "./form_parts.ts";

const ACTION = "/account/methods";

export function methodsCard(
  context: SignInContext,
  { person, isRecent }: Session,
  passkeys: readonly PasskeyRow[],
): Html {
  const offered = offeredMethods(context.config);
  const methods = passkeys.map((passkey) => ({
    id: passkey.id,
    title: passkey.label ? `Passkey made on ${passkey.label}` : "Passkey",
    detail: passkey.host === hostOf(context) ? datesOf(passkey) : `Only works on ${passkey.host}`,
  }));
  if (person.passwordHash !== null && offered.includes("password")) {
    methods.push({ id: "", title: "Password", detail: `With the name ${person.name}` });
  }
  const items = methods.map(({ id, title, detail }) =>
    html`
      <li class="row">
        <div><strong>${title}</strong><p class="quiet">${detail}</p></div>
        ${isRecent && methods.length > 1 && removeForm(id)}
      </li>
    `
  );
  const additions = [
    offered.includes("passkey") &&
    passkeyForm("create", ACTION, html`<button>Add a passkey</button>`),
    offered.includes("password") && html`
      <details>
        <summary>${person.passwordHash === null
          ? "Set a password"
          : "Change your password"}</summary>
        ${newPasswordForm(ACTION, person.name, html`<button>Save password</button>`)}
      </details>
    `,
  ];
  const signInAgain =
    html`<a class="button" href="/account/sign-in">Sign in again to change this</a>`;
  return html`
    <section class="card">
      <h2>How you sign in</h2>
      <ul class="items">${items}</ul>
      ${isRecent ? additions : signInAgain}
    </section>
  `;
}

function datesOf({ createdAt, usedAt }: PasskeyRow): string {
  return `Added ${dayOf(createdAt)}${usedAt === null ? "" : ` · last used ${dayOf(usedAt)}`}`;
}

function removeForm(passkeyId: string): Html {
  return html`
    <form method="post" action="${ACTION}/remove">
      ${hidden("passkey", passkeyId)}
      <button class="small">Remove</button>
    </form>
  `;
}
