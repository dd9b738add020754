/** The part of `@std/http/negotiation` that flowgate uses, for the import map that has only npm. */
// @ts-types="@types/negotiator"
import Negotiator from "negotiator";

/** The offered media type that the request likes best, if it accepts any. */
export function accepts(
  request: Pick<Request, "headers">,
  ...offered: string[]
): string | undefined {
  return new Negotiator({ headers: { accept: request.headers.get("accept") ?? undefined } })
    .mediaType(offered);
}
