// `flowgate keys`: bearer keys for scripts and agents that have no browser.

import { addKey, listKeys, removeKey, requireKey, setKeyAccess } from "../auth/accounts/keys.ts";
import { callerOfKey } from "../auth/accounts/look_up.ts";
import { readToolNames } from "../doctor/typed_access.ts";
import type { Key } from "../store/keys.ts";
import { columns, jsonWithTimes, minuteOf } from "./columns.ts";
import {
  type Command,
  type CommandGroup,
  type Invocation,
  SERVER_OPTION,
  UsageError,
} from "./command.ts";
import { printError, printResult, printSecret } from "./output.ts";
import { daysOf, withDirectory } from "./directory.ts";
import { TypedAccess } from "./typed_access.ts";

const ACCESS_OPTIONS = {
  groups: { value: "a,b", about: "Its groups, which decide what it may use." },
  tools: { value: "a,b", about: "It may use only these, and only if its groups may." },
  scopes: { value: "a,b", about: "It holds only these scopes. Default: every scope." },
  "read-only": { about: "It may use only resources, prompts, and tools that only read." },
};

const add: Command = {
  summary: "Makes a key, and prints it once.",
  details: "A client sends it as the header Authorization: Bearer KEY.",
  operands: ["NAME"],
  options: {
    ...ACCESS_OPTIONS,
    server: SERVER_OPTION,
    days: { value: "N", about: "It ends N days from now. Default: forever." },
  },
  usesStore: true,
  run(invocation): Promise<number> {
    const access = {
      scopes: namesOf(invocation, "scopes") ?? null,
      readOnly: invocation.has("read-only"),
      days: daysOf(invocation) ?? null,
    };
    const named = namesOf(invocation, "tools");
    return withDirectory(invocation, async (directory) => {
      const [name, server] = [invocation.operands[0]!, invocation.server(directory.config)];
      const typed = await TypedAccess.read(invocation, directory.config);
      const [groups, tools] = [typed.groups(), named ? typed.tools(server.key, named) : null];
      const secret = await addKey(directory, name, { ...access, server, groups, tools });
      const key = await directory.store.read((db) => requireKey(db, name));
      printError(`${describe(key)} It works at ${server.url}, and cannot be shown again.`);
      printSecret(secret);
      typed.warnOf(groups, { ...callerOfKey(key), server: server.key });
    });
  },
};

const list: Command = {
  summary: "Lists keys, with their groups and last use.",
  options: { json: { about: "Prints the list as JSON." } },
  usesStore: true,
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      const keys = await listKeys(directory);
      if (invocation.has("json")) return printResult(jsonWithTimes(keys));
      if (keys.length === 0) return printError("There is no key yet. See keys add --help.");
      printResult(columns([
        ["NAME", "STATUS", "SERVER", "GROUPS", "TOOLS", "LAST USE", "ENDS", "SCOPES"],
        ...keys.map((key) => [
          key.name,
          key.status,
          key.server,
          key.groups.join(","),
          [key.tools?.join(","), key.readOnly && "(read-only)"].filter(Boolean).join(" ") ||
          "(any)",
          minuteOf(key.usedAt),
          minuteOf(key.expiresAt),
          key.scopes?.join(",") ?? "(every)",
        ]),
      ]));
    }, { onlyLooks: true }),
};

const set: Command = {
  summary: "Changes what a key may use, or when it ends.",
  details: "The key itself stays the same, and the change counts within two seconds.",
  operands: ["NAME"],
  options: {
    ...ACCESS_OPTIONS,
    "any-tool": { about: "Undoes --tools." },
    "every-scope": { about: "Undoes --scopes." },
    "read-write": { about: "Undoes --read-only." },
    days: { value: "N", about: "N days from now, or forever." },
  },
  usesStore: true,
  run(invocation): Promise<number> {
    /** Undefined if neither option is given. */
    const either = <T>(limit: string, value: T, undo: string, unlimited: T): T | undefined => {
      if (!invocation.has(undo)) return invocation.has(limit) ? value : undefined;
      if (invocation.has(limit)) throw new UsageError(`Choose one of --${limit} and --${undo}.`);
      return unlimited;
    };
    const changes = {
      groups: invocation.has("groups") ? invocation.list("groups") : undefined,
      tools: either("tools", namesOf(invocation, "tools") ?? null, "any-tool", null),
      scopes: either("scopes", namesOf(invocation, "scopes") ?? null, "every-scope", null),
      readOnly: either("read-only", true, "read-write", false),
      days: daysOf(invocation),
    };
    if (Object.values(changes).every((value) => value === undefined)) {
      throw new UsageError("Say what to change, such as --groups, --tools or --days.");
    }
    return withDirectory(invocation, async (directory) => {
      const name = invocation.operands[0]!;
      const { server } = await directory.store.read((db) => requireKey(db, name));
      const isNaming = changes.groups?.length || changes.tools;
      const typed = isNaming ? await TypedAccess.read(invocation, directory.config) : undefined;
      const key = await setKeyAccess(directory, name, {
        ...changes,
        ...typed && changes.groups && { groups: typed.groups() },
        ...typed && changes.tools && { tools: typed.tools(server, changes.tools) },
      });
      printResult(describe(key));
      typed?.warnOf(key.groups, { ...callerOfKey(key), server });
    });
  },
};

const remove: Command = {
  summary: "Removes a key.",
  operands: ["NAME"],
  usesStore: true,
  run: (invocation) =>
    withDirectory(invocation, async (directory) => {
      printResult(`Removed the key ${await removeKey(directory, invocation.operands[0]!)}.`);
    }),
};

export const keys: CommandGroup = {
  summary: "Makes, changes and removes bearer keys, for scripts and agents with no browser.",
  actions: { add, list, set, remove },
};

function describe({ name, groups, tools, scopes, readOnly, expiresAt }: Key): string {
  return [
    `The key ${name} has the groups [${groups.join(", ")}]`,
    tools && `, and only the tools [${tools.join(", ")}]`,
    scopes && `, and only the scopes [${scopes.join(", ")}]`,
    expiresAt === null ? "." : `, until ${minuteOf(expiresAt)}.`,
    readOnly && " It is read-only.",
  ].filter(Boolean).join("");
}

function namesOf(invocation: Invocation, option: "tools" | "scopes"): string[] | undefined {
  if (!invocation.has(option)) return undefined;
  const names = invocation.list(option);
  const isEmpty = (option === "tools" ? readToolNames(names.join(), []) : names).length === 0;
  if (isEmpty) throw new UsageError(`--${option} is empty. Name some, or leave it out.`);
  return names;
}
