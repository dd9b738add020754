/** The real program, real Node-RED and an issuer, and the things that are done to them. */
import type { JsonObject } from "../../src/model.ts";
import { Workspace } from "../../tests/support/cli.ts";
import { nodeRedBlock } from "../../tests/support/config.ts";
import { createKey, type Issuer, startIssuer } from "../../tests/support/issuer.ts";
import { rpc } from "../../tests/support/mcp.ts";
import { NodeRed } from "../../tests/support/node_red.ts";
import { type Child, sleep, until } from "../../tests/support/process.ts";
import { GROUP, soakFlows } from "./flows.ts";

const USERS = 100;

export interface User {
  sub: string;
  token: string;
  inGroup: boolean;
}

/**
 * It is replaced and never altered, so a call can tell whether it stood still from start to end.
 */
export interface GateState {
  is: "open" | "gated" | "changing";
}

export class World implements AsyncDisposable {
  readonly workspace = new Workspace({});
  readonly gates: Record<"by_deploy" | "by_reload", GateState> = {
    by_deploy: { is: "open" },
    by_reload: { is: "open" },
  };
  /**
   * The users' tokens under each key that the gateway has seen, the newest first. Only two keys are
   * published.
   */
  generations: User[][] = [];
  /** Expired, for another audience, and signed by a stranger. */
  badTokens: string[] = [];
  /** The gateway's lines that tell of a problem of its own. */
  readonly internalErrors: string[] = [];
  gateway!: Child;
  readonly #runsFile = `${this.workspace.folder}/runs`;
  readonly #nodeRed = new NodeRed({ flows: soakFlows(false), env: { SOAK_RUNS: this.#runsFile } });
  #issuer!: Issuer;
  #reloads = 0;

  async start(): Promise<void> {
    this.#issuer = await startIssuer();
    await this.#nodeRed.start();
    this.workspace.configure(this.#configuration(false));
    this.gateway = await this.workspace.serve({}, (line) => {
      if (line.includes("Internal error")) this.internalErrors.push(line);
      if (line.includes("Reloaded the configuration")) this.#reloads++;
    });
    await this.#issueTokens();
  }

  runs(): string[] {
    return Deno.readTextFileSync(this.#runsFile).trimEnd().split("\n");
  }

  async killNodeRed(): Promise<void> {
    await this.#nodeRed.stop("SIGKILL");
    await this.#nodeRed.start();
  }

  redeploy(type: "full" | "flows" | "nodes"): Promise<void> {
    return this.#flip("by_deploy", (gated) => this.#nodeRed.deploy(soakFlows(gated), type));
  }

  reload(): Promise<void> {
    return this.#flip("by_reload", async (gated) => {
      const before = this.#reloads;
      this.workspace.configure(this.#configuration(gated));
      this.gateway.signal("SIGHUP");
      await until("the reload", () => this.#reloads > before);
    });
  }

  /**
   * With a reload in the middle, which makes the gateway forget the tokens that it has verified.
   */
  async stopProvider(): Promise<void> {
    await this.#issuer.stop();
    await sleep(1000);
    await this.reload();
    await sleep(1000);
    this.#issuer.start();
  }

  async rotateKeys(): Promise<void> {
    await this.#issuer.rotate(1);
    await this.#issueTokens();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.gateway?.stop("SIGKILL");
    await this.#issuer?.stop();
    await this.#nodeRed[Symbol.asyncDispose]();
    this.workspace[Symbol.dispose]();
  }

  async #flip(gate: keyof World["gates"], apply: (gated: boolean) => Promise<void>): Promise<void> {
    const gated = this.gates[gate].is === "open";
    this.gates[gate] = { is: "changing" };
    await apply(gated);
    this.gates[gate] = { is: gated ? "gated" : "open" };
  }

  #configuration(gated: boolean): JsonObject {
    const auth = this.#issuer.auth();
    return {
      // Another interval makes the gateway replace its link to Node-RED, under the calls in flight.
      nodeRed: nodeRedBlock(this.#nodeRed, { pollSeconds: gated ? 1 : 2 }),
      limits: { requestsPerMinute: 1_000_000 },
      servers: { home: { auth }, second: { auth, access: { groups: gated ? [GROUP] : [] } } },
    };
  }

  async #issueTokens(): Promise<void> {
    const issuer = this.#issuer;
    const exp = Math.floor(Date.now() / 1000) + 86_400;
    const users = await Promise.all(
      Array.from({ length: USERS }, async (_, index): Promise<User> => {
        const [sub, inGroup] = [`user-${index}`, index % 4 > 0];
        return {
          sub,
          inGroup,
          token: await issuer.token({ sub, exp, groups: [inGroup ? GROUP : "guest"] }),
        };
      }),
    );
    // Until this passes, the gateway may still hold the earlier keys.
    await until("the gateway to take the new key", async () => {
      return (await rpc(this.workspace.mcpUrl(), "ping", {}, { token: users[0]!.token })).status ===
        200;
    });
    this.generations = [users, ...this.generations.slice(0, 2)];
    const claims = { groups: [GROUP] };
    this.badTokens = await Promise.all([
      issuer.token({ ...claims, exp: 1 }),
      issuer.token({ ...claims, aud: "another-client" }),
      issuer.token(claims, { kid: issuer.keys[0]!.jwk.kid }, await createKey()),
    ]);
  }
}
