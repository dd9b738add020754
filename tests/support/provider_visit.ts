// Takes a visitor to one of `signIn.providers`, and back.

import { browse } from "./sign_in.ts";
import type { Visit, Visitor } from "./visitor.ts";

export interface ProviderVisit {
  /** The name on the button. */
  provider: string;
  /** The account to choose at the real OpenID provider. A stand-in asks for none. */
  account?: string;
  /** The page with the button. Default: `/account`. */
  from?: string;
}

/** The address that the provider sends the visitor back to. It has not been opened yet. */
export async function callbackFrom(
  visitor: Visitor,
  { provider, account = "", from = "/account" }: ProviderVisit,
): Promise<URL> {
  const { location, text } = await visitor.press(
    await visitor.get(from),
    `Continue with ${provider}`,
  );
  if (!location) throw new Error(`The button led nowhere: ${text}`);
  return new URL(`${location.searchParams.get("redirect_uri")}?${await browse(location, account)}`);
}

/** The page on which the visitor ends up. */
export async function continueWith(visitor: Visitor, visit: ProviderVisit): Promise<Visit> {
  const page = await visitor.get(await callbackFrom(visitor, visit));
  return page.location ? visitor.get(page.location) : page;
}
