// The frame and the headers that every page of built-in sign-in shares.

import { type Content, type Html, html, styleElement } from "../../../net/html.ts";
import { FAVICON, LOGO } from "../../../net/logo.ts";
import { randomSecret } from "../../../net/secret.ts";
import type { SignInContext } from "../context.ts";
import type { SignInError } from "../sign_in_error.ts";
import css from "./pages.css" with { type: "text" };
import script from "./passkeys.js" with { type: "text" };

export const PASSKEY_SCRIPT = "/account/passkeys.js";

export interface Page {
  title: string;
  body: Content;
  /** Shown by `body`. It gives the response its status. */
  problem?: SignInError | undefined;
  wide?: boolean;
}

const ERROR_TITLES: Readonly<Record<string, string>> = {
  invalid_invitation: "This invitation no longer works",
  invalid_client: "This app cannot connect",
  invalid_redirect_uri: "This app cannot connect",
  no_such_request: "There is no such request for you",
  too_many_requests: "Please wait a moment",
  temporarily_unavailable: "Please try again soon",
};

export function page(
  { http, config }: SignInContext,
  { title, body, problem, wide }: Page,
): Response {
  const nonce = randomSecret();
  const { host } = new URL(config.publicUrl);
  const document = html`
    <!DOCTYPE html>
    <html lang="en">
      <head>
        <meta charset="utf-8">
        <meta name="viewport" content="width=device-width, initial-scale=1">
        <meta name="robots" content="noindex">
        <title>${title} · ${host}</title>
        <link rel="icon" href="${FAVICON}">
        ${styleElement(css, nonce)}
        <script type="module" src="${PASSKEY_SCRIPT}" nonce="${nonce}"></script>
      </head>
      <body class="${wide ? "wide" : "narrow"}">
        <header>${LOGO} ${host}</header>
        <main>${body}</main>
      </body>
    </html>
  `;
  // There is no form-action: Chrome applies it to each redirect, and clients redirect onward.
  const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'; ` +
    "connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";
  return http.html(document.markup.trim(), (problem?.status ?? 200) as 200, {
    "content-security-policy": policy,
    // RFC 9700, 4.16.
    "x-frame-options": "DENY",
    // RFC 9700, 4.2.4. With no-referrer, a browser would send our forms with the origin null.
    "referrer-policy": "same-origin",
  });
}

export function errorPage(context: SignInContext, problem: SignInError): Response {
  const title = ERROR_TITLES[problem.code] ?? "That did not work";
  const account = `${context.config.publicUrl}/account`;
  const body = html`
    <section class="card">
      <h1>${title}</h1>
      <p>${problem.message}</p>
      <p class="notice">${problem.fix}</p>
      <a class="button" href="${account}">Go to your account</a>
    </section>
  `;
  return page(context, { title, body, problem });
}

export function passkeyScript({ http }: SignInContext): Response {
  return http.body(script, 200, { "content-type": "text/javascript; charset=utf-8" });
}

export function alert(problem: SignInError | undefined): Html | undefined {
  return problem && html`<p class="notice bad" role="alert">${problem.message} ${problem.fix}</p>`;
}
