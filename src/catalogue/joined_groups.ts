/** Finds a group such as `family ops`, which is one name but was probably meant as two. */
import { conditionsOf } from "../access/decide.ts";
import type { Problem } from "../model.ts";
import type { Entry } from "./entry.ts";
import type { ServerCatalogue } from "./server_catalogue.ts";

export interface JoinedGroup {
  readonly server: string;
  readonly entry: Entry;
  readonly problem: Problem;
}

/** A real name may hold a space, so only one with a part that is a group elsewhere is reported. */
export function findJoinedGroups(catalogues: readonly ServerCatalogue[]): JoinedGroup[] {
  const uses = catalogues.flatMap(({ server, entries }) =>
    entries.map((entry) => {
      const groups = new Set(conditionsOf(server, entry).flatMap(({ groups = [] }) => groups));
      return { server, entry, groups: [...groups] };
    })
  );
  const ofServers = catalogues.flatMap(({ server: { access } }) => [
    ...access.groups,
    ...access.defaultGroups,
  ]);
  const known = new Set([...ofServers, ...uses.flatMap(({ groups }) => groups)]);
  return uses.flatMap(({ server, entry, groups }) =>
    groups.flatMap((group) => {
      const part = group.split(/[\s;]+/).find((part) => part !== group && known.has(part));
      // The configuration's own names are not the node's to fix.
      if (part === undefined || ofServers.includes(group)) return [];
      const message = `"${group}" is read as one group, and "${part}" is a group elsewhere.`;
      const problem = { code: "joined-groups", message, fix: "Separate groups with commas." };
      return [{ server: server.key, entry, problem }];
    })
  );
}
