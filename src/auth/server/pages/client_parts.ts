// How a client is shown, so that a person can tell a real one from one that borrows its name.

import { type Html, html } from "../../../net/html.ts";
import { publisherOf } from "../clients/client.ts";
import { destinationOf, redirectsToLoopback } from "../clients/redirects.ts";

export function clientName(id: string, name: string): Html {
  const publisher = publisherOf(id);
  const tag = publisher
    ? html`<span class="tag">from ${publisher}</span>`
    : html`<span class="tag doubt">unverified name</span>`;
  return html`<strong><bdi>${name}</bdi></strong> ${tag}`;
}

export function destination(redirectUri: string): string {
  const place = destinationOf(redirectUri);
  const isLocal = redirectsToLoopback(redirectUri) || place.endsWith("//");
  return isLocal ? `a program on your device (${place})` : place;
}
