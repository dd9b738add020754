// People, apps and keys, and some whose access has ended.

import { block } from "../../src/auth/accounts/blocks.ts";
import { addKey, type KeyAccess, removeKey } from "../../src/auth/accounts/keys.ts";
import { sweepFormerHolders } from "../../src/store/former_holders.ts";
import { Authenticator } from "../../tests/support/passkey.ts";
import type { Site } from "./site.ts";

export async function addPeople({ home }: Site): Promise<object> {
  const blockedToken = await home.tokenOf(await home.member("bo", ["family"]));
  await block(home.directory, "bo");
  const guestToken = await home.tokenOf(await home.member("Zoë Guest", ["family"], 2));

  const [passkey, phone] = [new Authenticator(home.origin), home.visitor()];
  const link = await home.invite("dee", ["family"]);
  await phone.post(link, await passkey.answer(phone, link));
  const [tablet, signIn] = [home.visitor(), "/account/sign-in"];
  await tablet.post(signIn, await passkey.answer(tablet, signIn));
  return {
    blockedToken,
    guestToken,
    invitation: await home.invite("cy", ["parents"]),
    passkey: {
      id: passkey.id.toString("base64url"),
      userHandle: passkey.userHandle,
      privateKey: passkey.keys.privateKey.export({ format: "jwk" }),
    },
  };
}

export async function addApps({ home }: Site): Promise<object> {
  const eve = await home.member("eve", ["family"]);
  eve.headers["user-agent"] = "iPhone";
  const connect = async (asked = {}, chosen = {}): Promise<string> =>
    (await home.app().connect(eve, asked, chosen)).access_token;
  return {
    appsCookies: Object.fromEntries(eve.cookies),
    readingToken: await connect({}, { access: "read" }),
    choosingToken: await connect({}, { access: "chosen", tools: ["sweets"] }),
    scopedToken: await connect({ scope: "garden" }),
  };
}

export async function addKeys(site: Site): Promise<object> {
  const key = await newKey(site, "cron");
  await site.home.statusOf(key);
  return {
    key,
    narrowKey: await newKey(site, "narrow", { tools: ["echo_tool"], days: 30 }),
    readingKey: await newKey(site, "reading", { readOnly: true }),
    scopedKey: await newKey(site, "scoped", { scopes: ["garden"] }),
  };
}

/** The backup still has what is removed here. */
export async function removeAccess(site: Site, backUp: () => Promise<unknown>): Promise<object> {
  const { home, home: { directory } } = site;
  const removedKey = await newKey(site, "removed");
  const gus = await home.member("gus", ["family"]);
  const revokedToken = await home.tokenOf(gus);
  await backUp();
  await removeKey(directory, "removed");
  await gus.press(await gus.get("/account"), "Disconnect");
  await directory.store.write((db) => sweepFormerHolders(db, directory.now()));
  return { removedKey, revokedToken };
}

function newKey({ home }: Site, name: string, bounds: Partial<KeyAccess> = {}): Promise<string> {
  const server = home.directory.config.servers[0]!;
  return addKey(home.directory, name, { server, groups: ["family"], days: null, ...bounds });
}
