// `flowgate people`: invites people, changes their access, and shuts them out.

import { block, unblock } from "../auth/accounts/blocks.ts";
import { hostWarnings, listPeople } from "../auth/accounts/overview.ts";
import {
  addPerson,
  type Directory,
  type Invitation,
  invitePerson,
  removePerson,
  setAccess,
} from "../auth/accounts/people.ts";
import { describeProblem } from "../model.ts";
import type { Person } from "../store/people.ts";
import { columns, jsonWithTimes, minuteOf } from "./columns.ts";
import {
  type Command,
  type CommandGroup,
  type Invocation,
  type Option,
  UsageError,
} from "./command.ts";
import { printError, printResult, printSecret } from "./output.ts";
import { daysOf, withDirectory } from "./directory.ts";
import { TypedAccess } from "./typed_access.ts";
import { providersOf } from "../config/sign_in_providers.ts";

const GROUPS: Option = { value: "a,b", about: "Their groups, which decide what they may use." };
const DAYS: Option = { value: "N", about: "Their access ends N days from now. Default: forever." };
const NAMED = { operands: ["NAME"], usesStore: true } as const;

const add: Command = {
  ...NAMED,
  summary: "Adds a person, and prints their invitation link.",
  details: "The link works once, for 7 days. Whoever opens it first becomes this person.",
  options: { groups: GROUPS, days: DAYS },
  run(invocation): Promise<number> {
    const days = daysOf(invocation) ?? null;
    return withDirectory(invocation, async (directory) => {
      const typed = await readGroups(invocation, directory);
      const access = { groups: typed?.groups() ?? [], days };
      await printInvitation(directory, await addPerson(directory, invocation.operands[0]!, access));
      typed?.warnOf(access.groups);
    });
  },
};

const list: Command = {
  summary: "Lists people, with their groups, clients and last use.",
  options: { json: { about: "Prints the list as JSON." } },
  usesStore: true,
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      const people = await listPeople(directory);
      if (invocation.has("json")) return printResult(jsonWithTimes(people));
      if (people.length === 0) return printError("There is nobody yet. See people add --help.");
      printResult(columns([
        ["NAME", "STATUS", "GROUPS", "SIGN-IN", "CLIENTS", "LAST USE", "ENDS"],
        ...people.map((person) => [
          person.displayName === person.name
            ? person.name
            : `${person.name} (${person.displayName})`,
          person.status,
          person.groups.join(","),
          [...person.methods, ...person.providers].join(","),
          String(person.clients.length),
          minuteOf(person.usedAt),
          minuteOf(person.expiresAt),
        ]),
      ]));
    }, { onlyLooks: true }),
};

const set: Command = {
  ...NAMED,
  summary: "Replaces a person's groups, or changes when their access ends.",
  details: "It also counts for clients that are connected already.",
  options: { groups: GROUPS, days: { value: "N", about: "N days from now, or forever." } },
  run(invocation): Promise<number> {
    const days = daysOf(invocation);
    if (!invocation.has("groups") && days === undefined) {
      throw new UsageError("Give --groups, --days or both.");
    }
    return withDirectory(invocation, async (directory) => {
      const typed = await readGroups(invocation, directory);
      const groups = invocation.has("groups") ? typed?.groups() ?? [] : undefined;
      const person = await setAccess(directory, invocation.operands[0]!, { groups, days });
      printResult(describe(person));
      typed?.warnOf(person.groups);
    });
  },
};

const invite: Command = {
  ...NAMED,
  summary: "Prints a new invitation link, and voids the one before.",
  options: {
    reset: { about: "For a lost phone: also removes their ways to sign in, sessions and clients." },
  },
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      const reset = invocation.has("reset");
      const invitation = await invitePerson(directory, invocation.operands[0]!, { reset });
      if (reset) printError("Their passkeys, password, sessions and clients have been removed.");
      await printInvitation(directory, invitation);
    }),
};

const remove: Command = {
  ...NAMED,
  summary: "Removes a person, and all that they held.",
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      const { sub } = await removePerson(directory, invocation.operands[0]!);
      printResult(`Removed ${sub}, with their sign-in methods, sessions and clients.`);
      if (providersOf(directory.config.signIn).some(({ admit }) => Object.keys(admit).length > 0)) {
        printError(
          "Warning: they can come back if a provider's admit names one of their groups. " +
            "people block keeps someone out.",
        );
      }
    }),
};

const blockAction: Command = {
  ...NAMED,
  summary: "Shuts a person out until unblock. NAME may be the sub of a provider's token.",
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      for (const { sub, isPerson } of await block(directory, invocation.operands[0]!)) {
        const outsider = `providers' tokens with exactly the sub "${sub}". No person has that name`;
        printResult(`Blocked ${isPerson ? sub : outsider}.`);
      }
    }),
};

const unblockAction: Command = {
  ...NAMED,
  summary: "Lets a blocked person in again.",
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      const lifted = await unblock(directory, invocation.operands[0]!);
      printResult(lifted.length > 0 ? `Unblocked ${lifted.join(", ")}.` : "They were not blocked.");
    }),
};

export const people: CommandGroup = {
  summary: "Invites people to sign in, sets their groups, and shuts them out.",
  actions: { add, list, set, invite, remove, block: blockAction, unblock: unblockAction },
};

/** Undefined if none is given, so that taking all groups away never waits for Node-RED. */
function readGroups(
  invocation: Invocation,
  { config }: Directory,
): Promise<TypedAccess> | undefined {
  return invocation.list("groups").length > 0 ? TypedAccess.read(invocation, config) : undefined;
}

/** The link is alone on standard output, so that a script can pass it on. */
async function printInvitation(directory: Directory, invitation: Invitation): Promise<void> {
  const { person, link, expiresAt } = invitation;
  printError(
    `${describe(person)} Send them this link. It works once, until ${minuteOf(expiresAt)}.`,
  );
  printSecret(link);
  for (const warning of hostWarnings(directory.config, await listPeople(directory))) {
    printError(`Warning: ${describeProblem(warning)}`);
  }
}

function describe({ sub, groups, expiresAt, blocked }: Person): string {
  const membership = groups.length > 0 ? `the groups [${groups.join(", ")}]` : "no groups";
  const end = expiresAt === null ? "" : `, until ${minuteOf(expiresAt)}`;
  return `${sub} has ${membership}${end}${blocked ? ", but is blocked" : ""}.`;
}
