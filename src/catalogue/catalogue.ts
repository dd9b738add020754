/** All servers' tools at one moment: what is served, and what is held back and why. */
import type { Config } from "../config/config.ts";
import { type NodeProblem, type Problem, problemOf } from "../model.ts";
import { Schemas } from "../schema/schemas.ts";
import { BuiltinSource } from "../sources/builtins/source.ts";
import { findDeclarations } from "../sources/node_red/declarations.ts";
import type { FlowNode } from "../sources/node_red/flows.ts";
import type { Declaration, Source } from "../sources/source.ts";
import { type Entry, entryFromDeclaration } from "./entry.ts";
import { place } from "./placement.ts";
import { identity, ServerCatalogue } from "./server_catalogue.ts";

/** What a source declares at one moment. */
export type SourceSnapshot = Pick<Source, "key" | "declarations">;

interface Candidate extends Declaration {
  readonly source: string;
}

/** It never changes; a new one replaces it. */
export class Catalogue {
  /** False until every source has been read once. */
  readonly loaded: boolean;
  readonly servers: ReadonlyMap<string, ServerCatalogue>;
  readonly problems: NodeProblem[] = [];
  readonly #schemas: Schemas;

  constructor(config: Config, sources: readonly SourceSnapshot[], earlier?: Catalogue) {
    this.loaded = sources.every(({ declarations }) => declarations !== undefined);
    this.#schemas = new Schemas(earlier && earlier.#schemas);
    const keys = config.servers.map(({ key }) => key);
    const placed = sources.flatMap(({ key: source, declarations = [] }) =>
      declarations.map((declaration) => {
        const placement = place(declaration, keys);
        const severity = placement.servers.length > 0 ? "warning" : "held-back";
        for (const problem of placement.problems) {
          this.#report(severity, undefined, declaration, problem);
        }
        return { candidate: { ...declaration, source }, ...placement };
      })
    );
    this.servers = new Map(config.servers.map((server) => {
      const own = placed.filter(({ servers }) => servers.includes(server.key));
      const entries = this.#entriesOf(server.key, own.map(({ candidate }) => candidate));
      // A resource whose servers are in doubt may be meant for this one, so it shadows here too.
      const doubtful = placed.filter(({ problems }) => problems.length > 0);
      const uris = [...own, ...doubtful].map(({ candidate }) => candidate)
        .filter(({ kind }) => kind === "resource").map(({ name }) => name);
      return [server.key, new ServerCatalogue(server, entries, uris)];
    }));
  }

  #entriesOf(server: string, candidates: readonly Candidate[]): Entry[] {
    // An invalid twin counts too: it may be the one with the tighter gate.
    const namesakes = Map.groupBy(candidates, identity);
    return candidates.flatMap((candidate) => {
      try {
        if (candidate.problems.length > 0) {
          return this.#holdBack(server, candidate, ...candidate.problems);
        }
        const entry = entryFromDeclaration(candidate, candidate.source, this.#schemas);
        const twin = namesakes.get(identity(candidate))!.find((other) => other !== candidate);
        if (twin && candidate.node) return this.#holdBack(server, candidate, twinProblem(twin));
        for (const warning of entry.warnings) this.#report("warning", server, candidate, warning);
        return [entry];
      } catch (error) {
        return this.#holdBack(server, candidate, problemOf(error));
      }
    });
  }

  #holdBack(server: string, declaration: Declaration, ...problems: Problem[]): [] {
    for (const problem of problems) this.#report("held-back", server, declaration, problem);
    return [];
  }

  #report(
    severity: NodeProblem["severity"],
    server: string | undefined,
    { name, node }: Declaration,
    problem: Problem,
  ): void {
    if (node) this.problems.push({ severity, server, name, node, ...problem });
  }
}

/** The catalogue of these flows, for a command that only looks and runs nothing. */
export function catalogueOfFlows(
  config: Config,
  flows: readonly FlowNode[] | undefined,
): Catalogue {
  const builtins = new BuiltinSource(config, () => Promise.resolve(flows ?? []));
  const nodeRed = { key: "nodeRed", declarations: flows && findDeclarations(flows) };
  return new Catalogue(config, flows || config.nodeRed ? [builtins, nodeRed] : [builtins]);
}

function twinProblem({ node }: Declaration): Problem {
  const message = `${
    node ? `The node ${node.id}` : "A built-in tool"
  } has the same name on this server.`;
  return { code: "twin", message, fix: "Rename or disable one of them." };
}
