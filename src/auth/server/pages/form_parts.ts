// The forms for passwords and passkeys that several pages have.

import { offeredMethods, type SignInMethod } from "../../../config/sign_in.ts";
import { type Content, type Html, html } from "../../../net/html.ts";
import type { SignInContext } from "../context.ts";
import { MAX_PASSWORD_LENGTH, MIN_PASSWORD_LENGTH } from "../methods/passwords.ts";
import { providersOf } from "../../../config/sign_in_providers.ts";

export function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}">`;
}

/** A button for each provider. `fields` go with it. */
export function providerForm({ config }: SignInContext, action: string, fields?: Html): Content {
  const buttons = providersOf(config.signIn).map(({ key, name }) =>
    html`<button name="provider" value="${key}" class="primary">Continue with ${name}</button>`
  );
  return buttons.length > 0 && html`
    <form method="post" action="${action}/provider">${fields} ${buttons}</form>
    ${offeredMethods(config).length > 0 && html`<p class="or">or</p>`}
  `;
}

/** The page's main button, unless a provider's is. */
export function passkeyButton({ config }: SignInContext, label: string): Html {
  const style = providersOf(config.signIn).length > 0 ? "" : "primary";
  return html`<button class="${style}">${label}</button>`;
}

/** The forms of the methods that are offered, the passkey's first. */
export function methodForms({ config }: SignInContext, forms: Record<SignInMethod, Html>): Content {
  const offered = offeredMethods(config);
  if (offered.length === 0) return undefined;
  if (!offered.includes("passkey")) return forms.password;
  const otherwise = offered.includes("password")
    ? html`<p class="or" data-with-passkeys hidden>or</p>${forms.password}`
    : html`<p class="notice" data-without-passkeys>
        This needs a passkey. Open the page in a browser that has passkeys, with JavaScript on.
      </p>`;
  return html`${forms.passkey}${otherwise}`;
}

/** It stays hidden unless the script finds that the browser has passkeys. */
export function passkeyForm(
  ceremony: "create" | "get",
  action: string,
  button: Html,
  more?: Content,
): Html {
  return html`
    <form method="post" action="${action}" data-passkey="${ceremony}" data-with-passkeys hidden>
      ${hidden("credential", "")}
      <p class="notice bad" role="alert" hidden></p>
      ${button} ${more}
    </form>
  `;
}

/** The name is there so that a password manager saves the two together. */
export function newPasswordForm(action: string, name: string, button: Html): Html {
  return html`
    <form method="post" action="${action}">
      <label for="username">Name</label>
      <input id="username" name="username" value="${name}" autocomplete="username" readonly>
      <label for="password">New password</label>
      <input id="password" name="password" type="password" autocomplete="new-password" required
        minlength="${MIN_PASSWORD_LENGTH}" maxlength="${MAX_PASSWORD_LENGTH}"
        aria-describedby="advice">
      <p class="quiet" id="advice">
        At least ${MIN_PASSWORD_LENGTH} characters. A few unrelated words work well.
      </p>
      ${button}
    </form>
  `;
}

export function signOutForm(next: string, label: string): Html {
  return html`
    <form method="post" action="/account/sign-out">
      ${hidden("next", next)}
      <button class="small">${label}</button>
    </form>
  `;
}
