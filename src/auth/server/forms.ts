// Shows a form again with its problem, so that the person can correct it in place.

import { describeProblem } from "../../model.ts";
import type { SignInContext } from "./context.ts";
import { SignInError } from "./sign_in_error.ts";

export async function orShowAgain(
  { events, address }: SignInContext,
  submit: () => Promise<Response>,
  showAgain: (problem: SignInError) => Response | Promise<Response>,
): Promise<Response> {
  try {
    return await submit();
  } catch (error) {
    if (!(error instanceof SignInError)) throw error;
    const page = await showAgain(error);
    events.refused(error.code, { address, sub: error.sub, reason: describeProblem(error) });
    for (const [name, value] of Object.entries(error.headers)) page.headers.set(name, value);
    return page;
  }
}
