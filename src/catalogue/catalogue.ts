import { type Config, secretsOf } from "../config/config.ts";
import { suggestion } from "../config/values.ts";
import { messageOf, type Problem, splitList } from "../model.ts";
import { type Declaration, findDeclarations } from "../sources/node_red/declarations.ts";
import type { FlowNode } from "../sources/node_red/flows.ts";
import { builtinEntries, type ReadFlows } from "../sources/builtins/entries.ts";
import { type Entry, entryFromDeclaration } from "./entry.ts";
import { Schemas } from "../schema/schemas.ts";
import { identity, ServerCatalogue } from "./server_catalogue.ts";

/**
 * All servers' tools for one configuration and one deployment. It never changes; a new one replaces
 * it.
 */
export class Catalogue {
  /** False until Node-RED has been read once, if there is one. */
  readonly loaded: boolean;
  readonly servers: ReadonlyMap<string, ServerCatalogue>;
  readonly problems: Problem[] = [];
  readonly #schemas: Schemas;

  constructor(
    config: Config,
    flows: readonly FlowNode[] | undefined,
    readFlows: ReadFlows,
    earlier?: Catalogue,
  ) {
    this.loaded = flows !== undefined || !config.nodeRed;
    this.#schemas = new Schemas(earlier && earlier.#schemas);
    const declared = new Map(config.servers.map(({ key }): [string, Declaration[]] => [key, []]));
    for (const declaration of findDeclarations(flows ?? [])) {
      for (const key of this.#serversOf(declaration, [...declared.keys()])) {
        declared.get(key)?.push(declaration);
      }
    }
    this.servers = new Map(config.servers.map((server) => {
      const declarations = declared.get(server.key)!;
      const builtins = builtinEntries(server, this.#schemas, readFlows, secretsOf(config));
      const entries = this.#entriesOf(server.key, declarations, builtins);
      const uris = declarations.filter(({ kind }) => kind === "resource").map(({ name }) => name);
      return [server.key, new ServerCatalogue(server, [...builtins, ...entries], uris)];
    }));
  }

  #serversOf(declaration: Declaration, keys: string[]): string[] {
    const field = declaration.fields["server"];
    const named = [...new Set(splitList(field ?? ""))];
    if (named.length === 0 && keys.length === 1) return keys;
    if (named.length === 0) {
      const unnamed = "It names no server, and there are several. " +
        `Set its server field to any of ${keys.join(", ")}.`;
      this.#report(
        "held-back",
        undefined,
        declaration,
        field === undefined ? declaration.problems.join(" ") : unnamed,
      );
    }
    for (const key of named.filter((key) => !keys.includes(key))) {
      const fix = suggestion(key, keys) || ` This gateway has: ${keys.join(", ")}.`;
      this.#report(
        "held-back",
        undefined,
        declaration,
        `Its server "${key}" is not in the configuration.${fix}`,
      );
    }
    return named;
  }

  #entriesOf(server: string, declarations: Declaration[], builtins: Entry[]): Entry[] {
    // An invalid twin counts too: it may be the one with the tighter gate.
    const namesakes = Map.groupBy([...builtins, ...declarations], identity);
    return declarations.flatMap((declaration) => {
      try {
        const entry = entryFromDeclaration(declaration, this.#schemas);
        const twin = namesakes.get(identity(declaration))!.find((other) => other !== declaration);
        if (twin) {
          const other = twin.node ? `The node ${twin.node.id}` : "A built-in tool";
          throw new Error(
            `${other} has the same name on this server. Rename or disable one of them.`,
          );
        }
        for (const warning of entry.warnings) this.#report("warning", server, declaration, warning);
        return [entry];
      } catch (error) {
        this.#report("held-back", server, declaration, messageOf(error));
        return [];
      }
    });
  }

  #report(
    severity: Problem["severity"],
    server: string | undefined,
    { name, node }: Declaration,
    message: string,
  ): void {
    this.problems.push({ severity, server, name, node, message });
  }
}
