// Fuzzes built-in sign-in. Each input damages one step of a sign-in that is good up to there.

import * as fc from "fast-check";

import { Workspace } from "../../tests/support/cli.ts";
import { PASSWORD, startHousehold } from "../../tests/support/household.ts";
import { post } from "../../tests/support/mcp.ts";
import { LOOPBACK_REDIRECT } from "../../tests/support/oauth_app.ts";
import { Authenticator } from "../../tests/support/passkey.ts";
import { openStore } from "../../tests/support/store.ts";
import { awkwardText, damaged, toJson } from "./damage.ts";
import { requireOwnWords, type Target } from "./run.ts";
import { GITHUB_APP, GitHubStandIn } from "../../tests/support/provider_stand_ins.ts";
import { callbackFrom } from "../../tests/support/provider_visit.ts";

type Fields = Record<string, string>;
/** Which field, what to do to it, and with which text. */
type Edit = [number, "replace" | "append" | "cut" | "remove", string];

interface Input {
  step: string;
  edits: Edit[];
  /** A registration's body. */
  metadata: string;
}

interface Answer {
  status: number;
  text: string;
  location?: URL | undefined;
}

const MARKUP = '"><script>fuzz</script>';
// deno-fmt-ignore
const WORDS = [
  MARKUP, "plain", "token", "refresh_token", "deny", "//x.example", "/account?x", "cursor://a", "redirect_uris",
  "client_name", "https://app.example/c", "https://x.example/", "http://localhost@x.example/", LOOPBACK_REDIRECT,
];
const METADATA = { client_name: "Fuzz", redirect_uris: [LOOPBACK_REDIRECT], grant_types: ["x"] };

/** It has a gateway of its own, which fetches no client's document from the network. */
export async function signInTarget(stack: AsyncDisposableStack): Promise<Target<Input>> {
  const place = stack.use(new Workspace()).folder;
  const store = stack.use(openStore(place));
  const gitHub = stack.use(new GitHubStandIn());
  const providers = {
    gh: { kind: "github", url: gitHub.url, ...GITHUB_APP, admit: { acme: "a" } },
  };
  const signIn = { clientHosts: "app.example", providers };
  const keys = { limits: { requestsPerMinute: 0 }, signIn };
  const home = stack.use(await startHousehold({ place, store }, keys));
  const [ada, app, passkey] = [await home.member(), home.app(), new Authenticator(home.origin)];
  await app.register();
  const first = await home.invite("bo");
  await home.visitor().post(first, await passkey.answer(ada, first));
  const person = /name="person" value="(\w+)"/.exec((await ada.get(app.authorizeUrl())).html)![1]!;
  const query = Object.fromEntries(new URL(app.authorizeUrl()).searchParams);
  const authorizeUrl = (fields: Fields): string =>
    `/oauth/authorize?${new URLSearchParams(fields)}`;
  let invited = 0;

  /** A page must also keep the caller's text as text. */
  async function page(visit: ReturnType<typeof ada.get>): Promise<Answer> {
    const { html, ...answer } = await visit;
    if (html.includes("<script>fuzz")) throw new Error("A caller's text became markup.");
    return answer;
  }
  /** Fails if `answer` is a success although a field in `secrets` was changed. */
  function guarded(good: Fields, sent: Fields, secrets: string[], answer: Answer): Answer {
    const changed = secrets.find((name) => sent[name] !== good[name]);
    if (changed && answer.status < 400) throw new Error(`A wrong ${changed} was accepted.`);
    return answer;
  }

  const steps: Record<string, (edit: (good: Fields) => Fields, input: Input) => Promise<Answer>> = {
    register: (_, { metadata }) => post(`${home.gateway.url}/oauth/register`, metadata),
    authorize: (edit) => page(ada.get(authorizeUrl(edit(query)))),
    consent: (edit) => page(ada.post(authorizeUrl(edit(query)), { person, decision: "allow" })),
    async exchange(edit): Promise<Answer> {
      const { redirectUri: redirect_uri, resource, verifier: code_verifier, id: client_id } = app;
      const code = await app.code(ada);
      const good = {
        grant_type: "authorization_code",
        code,
        code_verifier,
        client_id,
        redirect_uri,
        resource,
      };
      const sent = edit(good);
      const answer = await app.send("/oauth/token", { client_id: undefined, ...sent });
      return guarded(good, sent, ["code", "code_verifier", "client_id"], answer);
    },
    async refresh(edit): Promise<Answer> {
      const { refresh_token } = await app.connect(ada);
      const good = { grant_type: "refresh_token", refresh_token, resource: app.resource };
      const sent = edit(good);
      return guarded(good, sent, ["refresh_token"], await app.send("/oauth/token", sent));
    },
    async revoke(edit): Promise<Answer> {
      const token = (await app.connect(ada)).access_token;
      return app.send("/oauth/revoke", edit({ token, client_id: app.id }));
    },
    password(edit): Promise<Answer> {
      const fields = edit({ username: "nobody", password: PASSWORD, next: "/account" });
      return page(home.visitor().post("/account/sign-in", fields));
    },
    async passkey(edit): Promise<Answer> {
      const [visitor, action] = [home.visitor(), "/account/sign-in"];
      const answer = editCredential(await passkey.answer(visitor, action), edit);
      return page(visitor.post(action, { ...answer, ...edit({ next: "/account" }) }));
    },
    async invitation(edit): Promise<Answer> {
      const [visitor, link] = [home.visitor(), await home.invite(`guest ${invited++}`)];
      const answer = await new Authenticator(home.origin).answer(visitor, link);
      return page(visitor.post(link, editCredential(answer, edit)));
    },
    provider(edit): Promise<Answer> {
      const fields = edit({ provider: "gh", next: "/account" });
      return page(home.visitor().post("/account/sign-in/provider", fields));
    },
    async callback(edit): Promise<Answer> {
      const visitor = home.visitor();
      const { login, org } = edit({ login: "cy", org: "acme" });
      gitHub.account = { id: 1, login, orgs: [org] };
      const { searchParams } = await callbackFrom(visitor, { provider: "GitHub" });
      const good = Object.fromEntries(searchParams);
      const sent = edit(good);
      const answer = await page(visitor.get(`/oauth/callback/gh?${new URLSearchParams(sent)}`));
      return guarded(good, sent, ["state", "code"], answer);
    },
    link: (edit) => page(ada.get(`/invite/x${edit({ code: "0" })["code"]?.replace(/[\\/]/g, "")}`)),
    disconnect: (edit) => page(ada.post("/account/disconnect", edit({ grant: "0" }))),
    remove: (edit) => page(ada.post("/account/methods/remove", edit({ passkey: "0" }))),
  };

  const action = fc.constantFrom("replace", "append", "cut", "remove");
  return {
    inputs: fc.record({
      step: fc.constantFrom(...Object.keys(steps)),
      edits: fc.array(fc.tuple(fc.nat(), action, awkwardText(WORDS)), { maxLength: 2 }),
      metadata: damaged([METADATA], WORDS).map(toJson),
    }),
    async take(input): Promise<string> {
      const edit = (good: Fields): Fields => edited(good, input.edits);
      const { status, text, location } = await steps[input.step]!(edit, input);
      const error = home.gateway.log.splice(0).find(({ level }) => level === "error");
      // A code that the provider does not take is its failure, as far as the gateway can tell.
      const isProviders = status === 503 && text.includes("Signing in with GitHub did not work");
      if (error || (status >= 500 && !isProviders)) {
        throw new Error(`Status ${status}: ${JSON.stringify(error)}`);
      }
      requireOwnWords(text);
      const isOwn = !location || [home.origin, gitHub.url].includes(location.origin) ||
        (location.hostname === "127.0.0.1" && location.pathname === "/callback");
      if (!isOwn) throw new Error(`A redirect leads to ${location}.`);
      return `${input.step} ${status < 400 ? "accepted" : "refused"}`;
    },
  };
}

function edited(good: Fields, edits: readonly Edit[]): Fields {
  const fields = { ...good };
  const names = Object.keys(good);
  for (const [index, action, text] of edits) {
    const name = names[index % names.length]!;
    const old = fields[name] ?? "";
    if (action === "remove") delete fields[name];
    else {fields[name] =
        { replace: text, append: old + text, cut: old.slice(0, index % 97) }[action];}
  }
  return fields;
}

function editCredential({ credential }: Fields, edit: (good: Fields) => Fields): Fields {
  const { response, ...outer } = JSON.parse(credential!);
  const { id, rawId, type, ...inner } = edit({ ...outer, ...response });
  return { credential: JSON.stringify({ id, rawId, type, response: inner }) };
}
