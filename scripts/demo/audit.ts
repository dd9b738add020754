import { isJsonObject } from "../../src/model.ts";
import { parseJson } from "../../src/net/json.ts";

/** A line of the gateway's log in a few words, if it records a call or a refusal. */
export function describeCall(line: string): string | undefined {
  const record = parseJson(line);
  if (!isJsonObject(record) || record["decision"] === undefined) return undefined;
  const { sub = "someone", tool = "sign-in", decision, reason } = record;
  // A caller chooses the tool's name, and must not be able to steer the terminal with it.
  return `${sub} > ${tool}: ${decision} (${reason})`.replace(/\p{Cc}/gu, " ");
}
