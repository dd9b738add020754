/**
 * Once the old server nodes are gone, their gates live only in the configuration, so it must hold
 * them all.
 */
import type { Config, ServerConfig } from "../config/config.ts";
import { NeededVariable, type OldGate, type ServerBlock } from "./server_block.ts";

/**
 * Each way in which `config` lacks an old server, or would let in someone whom that server kept
 * out.
 */
export function findWidening(servers: ReadonlyMap<string, ServerBlock>, config: Config): string[] {
  return [...servers].flatMap(([key, old]) => {
    const server = config.servers.find((server) => server.key === key);
    const problems = server ? [...compare(old, server)] : [" is missing."];
    return problems.map((problem) => `servers.${key}${problem}`);
  });
}

function* compare(old: ServerBlock, { access, builtins }: ServerConfig): Generator<string> {
  if (typeof old.access.claim === "string" && access.claim !== old.access.claim) {
    yield `.access.claim must be ${old.access.claim}.`;
  }
  if (access.claimKeys) yield ".access.claimKeys must be off.";
  yield* compareGate(".access.groups", old.access.groups, access.groups);
  yield* compareGate(".access.scopes", old.access.scopes, access.scopes);
  if (!builtins.get_flow) return;
  if (!old.builtins) yield ".builtins.get_flow must be off.";
  else {
    yield* compareGate(
      ".builtins.get_flow.groups",
      old.builtins.get_flow.groups,
      builtins.get_flow.groups,
    );
  }
}

/** Lists are any-of, so a part of one is tighter, and an empty one is open. */
function* compareGate(key: string, old: OldGate, now: readonly string[]): Generator<string> {
  if (old instanceof NeededVariable) {
    if (now.length === 0) yield `${key} must list ${old.about}.`;
  } else if (old.length > 0 && (now.length === 0 || !now.every((value) => old.includes(value)))) {
    yield `${key} must be [${old.join(", ")}], or a part of that.`;
  }
}
