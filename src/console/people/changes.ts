// What the People page can change. Each change leaves an audit line.

import { block, unblock } from "../../auth/accounts/blocks.ts";
import { disconnect } from "../../auth/accounts/clients.ts";
import { addKey, removeKey } from "../../auth/accounts/keys.ts";
import { checkName, parseDays } from "../../auth/accounts/names.ts";
import {
  addPerson,
  type Directory,
  invitePerson,
  removePerson,
  setAccess,
} from "../../auth/accounts/people.ts";
import { describeProblem, ProblemError, splitList } from "../../model.ts";
import { StoreError } from "../../store/store_error.ts";
import {
  type Change,
  directoryOf,
  linkTo,
  type PageContext,
  recordChange,
  type View,
} from "../context.ts";
import { peoplePage } from "./page.ts";
import { invitationView, keyView } from "./secrets.ts";
import type { Person } from "../../store/people.ts";

interface Submission {
  context: PageContext;
  directory: Directory;
  /** A field of the form. Empty if it is absent. */
  text: (name: string) => string;
}

type Action = (submission: Submission) => Promise<View | string>;

const ACTIONS: Readonly<Record<string, Action>> = {
  async add({ context, directory, text }) {
    const access = { groups: splitList(text("groups")), days: parseDays(text("days")) ?? null };
    const invitation = await addPerson(directory, text("name"), access);
    await recordChange(context, "person.added", accessOf(invitation.person));
    return invitationView(context, invitation);
  },
  invite: (submission) => inviteAgain(submission, false),
  reset: (submission) => inviteAgain(submission, true),
  async access({ context, directory, text }) {
    const access = { groups: splitList(text("groups")), days: parseDays(text("days")) };
    const person = await setAccess(directory, text("person"), access);
    await recordChange(context, "person.changed", accessOf(person));
    return linkTo("people", { name: person.sub, done: "access" });
  },
  async block({ context, directory, text }) {
    const blocks = await block(directory, text("person").trim());
    for (const { sub } of blocks) await recordChange(context, "person.blocked", { sub });
    return linkTo("people", { name: blocks[0]?.sub, done: "block" });
  },
  async unblock({ context, directory, text }) {
    const lifted = await unblock(directory, text("person"));
    for (const sub of lifted) await recordChange(context, "person.unblocked", { sub });
    return linkTo("people", { done: "unblock" });
  },
  async remove({ context, directory, text }) {
    const { sub } = await removePerson(directory, text("person"));
    await recordChange(context, "person.removed", { sub });
    return linkTo("people", { done: "remove" });
  },
  async disconnect({ context, directory, text }) {
    const sub = text("person");
    const { clientId: client, clientName } = await disconnect(directory, sub, text("grant"));
    await recordChange(context, "client.disconnected", { sub, client, clientName });
    return linkTo("people", { name: sub, done: "disconnect" });
  },
  async "add-key"({ context, directory, text }) {
    const { servers } = context.config;
    const server = servers.length === 1 && text("server") === ""
      ? servers[0]
      : servers.find(({ key }) => key === text("server"));
    if (!server) throw new ProblemError("no-server", "There is no such server.", "Choose one.");
    const [name, groups] = [checkName(text("name")), splitList(text("groups"))];
    const tools = text("tools").trim() === "" ? null : splitList(text("tools"));
    if (tools?.length === 0) {
      throw new ProblemError("no-tools", "No tool is named.", "Name some, or leave it empty.");
    }
    const days = parseDays(text("days")) ?? null;
    const key = await addKey(directory, name, { server, groups, tools, days });
    const limits = { tools: tools ?? undefined, days: days ?? undefined };
    await recordChange(context, "key.added", {
      server: server.key,
      sub: `key:${name}`,
      groups,
      ...limits,
    });
    return keyView(name, key, server);
  },
  async "remove-key"({ context, directory, text }) {
    const name = await removeKey(directory, text("name"));
    await recordChange(context, "key.removed", { sub: `key:${name}` });
    return linkTo("people", { done: "remove-key" });
  },
};

export const changePeople: Change = async (context, form) => {
  // As in a page, a NUL becomes the replacement character. PostgreSQL would refuse it.
  const text = (name: string): string => form.get(name)?.replaceAll("\0", "\ufffd") ?? "";
  const action = text("action");
  try {
    if (!Object.hasOwn(ACTIONS, action)) {
      throw new ProblemError("no-action", "There is no such action.", "Reload the page.");
    }
    return await ACTIONS[action]!({ context, directory: directoryOf(context), text });
  } catch (error) {
    if (!(error instanceof ProblemError) || error instanceof StoreError) throw error;
    return await peoplePage(context, { form, problem: describeProblem(error) });
  }
};

async function inviteAgain(
  { context, directory, text }: Submission,
  reset: boolean,
): Promise<View> {
  const invitation = await invitePerson(directory, text("person"), { reset });
  const { sub } = invitation.person;
  await recordChange(context, reset ? "person.reset" : "person.invited", { sub });
  return invitationView(context, invitation);
}

function accessOf({ sub, groups, expiresAt }: Person): Record<string, unknown> {
  return { sub, groups, ends: expiresAt === null ? undefined : new Date(expiresAt).toISOString() };
}
