// The page on which a person signs in.

import { html } from "../../../net/html.ts";
import type { SignInContext } from "../context.ts";
import type { SignInError } from "../sign_in_error.ts";
import { hidden, methodForms, passkeyButton, passkeyForm, providerForm } from "./form_parts.ts";
import { alert, page } from "./layout.ts";

const ACTION = "/account/sign-in";

export interface SignInPage {
  /** The path to return to. */
  next: string;
  purpose?: string;
  username?: string;
  problem?: SignInError;
}

export function signInPage(
  context: SignInContext,
  { next, purpose = "to continue", username = "", problem }: SignInPage,
): Response {
  const returning = hidden("next", next);
  const password = html`
    <form method="post" action="${ACTION}">
      ${returning}
      <label for="username">Name</label>
      <input id="username" name="username" value="${username}" autocomplete="username" required
        autocapitalize="none" spellcheck="false">
      <label for="password">Password</label>
      <input id="password" name="password" type="password" autocomplete="current-password" required>
      <button>Sign in</button>
    </form>
  `;
  const passkey = passkeyForm("get", ACTION, passkeyButton(context, "Use a passkey"), returning);
  const body = html`
    <section class="card">
      <h1>Sign in <span class="quiet">${purpose}</span></h1>
      ${alert(problem)} ${providerForm(context, ACTION, returning)} ${methodForms(context, {
        passkey,
        password,
      })}
    </section>
    <p class="aside">
      New here, or cannot sign in? Ask the person who runs this server for an invitation link.
    </p>
  `;
  return page(context, { title: "Sign in", body, problem });
}
