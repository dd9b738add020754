// The page on which an invited person chooses a passkey, a password or a provider.

import { html } from "../../../net/html.ts";
import type { Person } from "../../../store/people.ts";
import type { SignInContext } from "../context.ts";
import type { SignInError } from "../sign_in_error.ts";
import {
  methodForms,
  newPasswordForm,
  passkeyButton,
  passkeyForm,
  providerForm,
} from "./form_parts.ts";
import { alert, page } from "./layout.ts";

export function invitationPage(
  context: SignInContext,
  { name }: Person,
  problem?: SignInError,
): Response {
  const action = `/invite/${encodeURIComponent(context.http.req.param("code") ?? "")}`;
  const passkey = passkeyForm(
    "create",
    action,
    passkeyButton(context, "Create a passkey"),
    html`<p class="quiet">Uses your fingerprint, face or PIN. There is nothing to remember.</p>`,
  );
  const password = newPasswordForm(action, name, html`<button>Save password</button>`);
  const body = html`
    <section class="card">
      <h1>Welcome, ${name}</h1>
      <p>Choose how you will sign in. Then you can connect an app such as Claude or ChatGPT.</p>
      ${alert(problem)} ${providerForm(context, action)} ${methodForms(context, {
        passkey,
        password,
      })}
    </section>
    <p class="aside">This link works once. Do not pass it on: whoever uses it signs in as you.</p>
  `;
  return page(context, { title: "Your invitation", body, problem });
}
