/** The provider's two pages. They load nothing. */

export interface SignInRequest {
  client: string;
  resource: string | undefined;
  redirect: string;
}

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
body { max-width: 26rem; margin: 12vh auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; }
button { display: block; width: 100%; margin: .75rem 0; padding: .75rem 1rem; font: inherit; text-align: left;
  cursor: pointer; background: none; border: 1px solid GrayText; border-radius: .5rem; }
button:hover { border-color: LinkText; }
small { display: block; opacity: .75; }`;

/** The first press uses the sign-in up, so a second would end in an error. */
const SEND_ONCE = "return !this.wasSent && (this.wasSent = true)";

export function signInPage(
  { client, resource, redirect }: SignInRequest,
  accounts: Record<string, string[]>,
): string {
  const buttons = Object.entries(accounts).map(([name, groups]) => {
    return `<button name="account" value="${escape(name)}">Sign in as <b>${escape(name)}</b>` +
      `<small>Groups: ${escape([groups].flat().join(", ") || "none")}</small></button>`;
  });
  return page(
    "Sign in to the flowgate demo",
    `<p><b>${escape(client)}</b> wants to use ${escape(resource ?? "your account")}.</p>
<form method="post" onsubmit="${SEND_ONCE}">${buttons.join("\n")}<button>Cancel</button></form>
<small>These accounts have no password. You will be sent back to ${escape(redirect)}.</small>`,
  );
}

export function errorPage(reason: string): string {
  return page(
    "Sign-in failed",
    `<p>${escape(reason)}</p><p>Start the sign-in again from your client.</p>`,
  );
}

function page(title: string, body: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><title>${title}</title><style>${STYLE}</style>
<h1>${title}</h1>
${body}</html>`;
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
