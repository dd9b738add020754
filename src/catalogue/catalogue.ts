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
        const candidate = { ...declaration, source };
        const placement = place(declaration, keys);
        const severity = placement.servers.length > 0 ? "warning" : "held-back";
        for (const problem of placement.problems) {
          this.#report(severity, undefined, candidate, problem);
        }
        return { candidate, ...placement };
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
        for (const warning of [...candidate.warnings ?? [], ...entry.warnings]) {
          this.#report("warning", server, candidate, warning);
        }
        return [entry];
      } catch (error) {
        return this.#holdBack(server, candidate, problemOf(error));
      }
    });
  }

  #holdBack(server: string, declaration: Candidate, ...problems: Problem[]): [] {
    for (const problem of problems) this.#report("held-back", server, declaration, problem);
    return [];
  }

  #report(
    severity: NodeProblem["severity"],
    server: string | undefined,
    { name, node, source, route }: Candidate,
    problem: Problem,
  ): void {
    if (node) {
      this.problems.push({ severity, server, name, node, source, routeId: route.id, ...problem });
    }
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

const NAME_LABELS = { tool: "Tool", resource: "URI", prompt: "Prompt" };

/** People change a copy's Name, which is only its label, so this names the field that counts. */
function twinProblem({ kind, node, tabName }: Declaration): Problem {
  const field = `${NAME_LABELS[kind]} field`;
  if (!node) {
    const message = "A built-in tool has the same name on this server.";
    return { code: "twin", message, fix: `Change its ${field}.` };
  }
  return {
    code: "twin",
    message: `The node ${node.id} on the tab "${tabName}" has the same ${field}.`,
    fix: `Change one's ${field}, not its Name, or disable one.`,
  };
}
