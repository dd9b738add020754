// The tool `get_job`, and who is shown it.

import { conditionsOf } from "../../access/decide.ts";
import { isInAny } from "../../access/gate.ts";
import { type Entry, JOB_TOOL_NAMES } from "../../catalogue/entry.ts";
import type { ServerCatalogue } from "../../catalogue/server_catalogue.ts";
import type { ServerConfig } from "../../config/config.ts";
import { type Caller, isSignedInPerson } from "../../model.ts";
import { ownEntry } from "../own_entry.ts";

const FIELDS = {
  description: "Waits for a job, and returns its result. A tool that takes long, or needs a " +
    "person's approval, answers with a job's id. If the job is still open, call this again.",
  schema: JSON.stringify({
    id: { type: "string", description: "The job's id.", maxLength: 100, required: true },
  }),
  readOnly: "true",
  idempotent: "true",
};

export function jobToolOf(offered: ServerCatalogue | undefined): Entry {
  const name = offered?.find("tool", JOB_TOOL_NAMES.usual)
    ? JOB_TOOL_NAMES.reserved
    : JOB_TOOL_NAMES.usual;
  return ownEntry("tool", name, FIELDS);
}

/** Only a person can sign in to the page. A key cannot. */
export function confirmsByLink(server: ServerConfig, caller: Caller): boolean {
  return server.auth.signIn === true && isSignedInPerson(caller);
}

export function canMakeJob(server: ServerConfig, tool: Entry, caller: Caller): boolean {
  return tool.background || (tool.confirm && confirmsByLink(server, caller)) ||
    conditionsOf(server, tool).some(({ approvers, groups = [] }) =>
      approvers && !isInAny(caller, groups)
    );
}
