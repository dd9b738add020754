// The part of the account page that lists, adds and removes ways to sign in.

import { offeredMethods } from "../../../config/sign_in.ts";
import { type Html, html } from "../../../net/html.ts";
import { dayOf } from "../../../net/time.ts";
import type { PasskeyRow } from "../../../store/tables.ts";
import type { SignInContext } from "../context.ts";
import { hostOf } from "../methods/ceremony.ts";
import type { Session } from "../session.ts";
import { hidden, newPasswordForm, passkeyForm } from "./form_parts.ts";
import type { Identity } from "../../../store/identities.ts";
import { isAdmitted, providerOf } from "../../accounts/standing.ts";

const ACTION = "/account/methods";

export function methodsCard(
  context: SignInContext,
  { person, isRecent }: Session,
  passkeys: readonly PasskeyRow[],
  identities: readonly Identity[],
): Html {
  const offered = offeredMethods(context.config);
  const methods = passkeys.map((passkey) => ({
    field: hidden("passkey", passkey.id),
    title: passkey.label ? `Passkey made on ${passkey.label}` : "Passkey",
    detail: passkey.host === hostOf(context) ? datesOf(passkey) : `Only works on ${passkey.host}`,
  }));
  if (person.passwordHash !== null && offered.includes("password")) {
    const detail = `With the name ${person.name}`;
    methods.push({ field: hidden("passkey", ""), title: "Password", detail });
  }
  for (const identity of identities) {
    const provider = providerOf(identity, context.config.signIn);
    if (!provider) continue;
    const field = hidden("provider", provider.key);
    methods.push({ field, title: provider.name, detail: `As ${identity.name}` });
  }
  const items = methods.map(({ field, title, detail }) =>
    html`
      <li class="row">
        <div><strong>${title}</strong><p class="quiet">${detail}</p></div>
        ${isRecent && methods.length > 1 && removeForm(field)}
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
  const changes = isAdmitted(person.sub)
    ? html`<p class="quiet">
        Your groups come from there. <a href="/account/sign-in">Sign in again</a> before
        ${dayOf(person.expiresAt!)}, and your apps stay connected.
      </p>`
    : isRecent
    ? additions
    : signInAgain;
  return html`
    <section class="card">
      <h2>How you sign in</h2>
      <ul class="items">${items}</ul>
      ${changes}
    </section>
  `;
}

function datesOf({ createdAt, usedAt }: PasskeyRow): string {
  return `Added ${dayOf(createdAt)}${usedAt === null ? "" : ` · last used ${dayOf(usedAt)}`}`;
}

function removeForm(field: Html): Html {
  return html`
    <form method="post" action="${ACTION}/remove">
      ${field}
      <button class="small">Remove</button>
    </form>
  `;
}
