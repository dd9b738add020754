// A real PostgreSQL, on a free loopback port and in a temporary folder.

import { dirname } from "node:path";
import postgres from "postgres";
import { Child, freePort } from "./process.ts";
import { findProgram, PROGRAMS } from "./programs.ts";

const NOBODY = 65534;
export const DATABASE_PASSWORD = "the-database-password";

export class Postgres implements AsyncDisposable {
  readonly port: number = freePort();
  readonly #folder = Deno.makeTempDirSync({ prefix: "flowgate-postgres-" });
  #server: Child | undefined;
  #databases = 0;

  static async create(): Promise<Postgres> {
    const database = new Postgres();
    await database.#initialise();
    await database.start();
    return database;
  }

  /** The address of a new, empty database. */
  async newDatabase(): Promise<string> {
    const name = `store_${++this.#databases}`;
    await this.query(`create database ${name}`);
    return this.#url(name);
  }

  async query(text: string, url: string = this.#url("postgres")): Promise<unknown[]> {
    const sql = postgres(url, { max: 1, fetch_types: false });
    try {
      return [...await sql.unsafe(text)];
    } finally {
      await sql.end();
    }
  }

  async start(): Promise<void> {
    const settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off"];
    const options = ["-p", String(this.port), ...settings.flatMap((setting) => ["-c", setting])];
    const server = this.#server = this.#run("postgres", options);
    await server.ready(() => server.output.includes("ready to accept connections"));
  }

  /** Drops every connection. */
  async stop(): Promise<void> {
    await this.#server?.stop("SIGINT");
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
    Deno.removeSync(this.#folder, { recursive: true });
  }

  #url(name: string): string {
    return `postgres://flowgate:${DATABASE_PASSWORD}@127.0.0.1:${this.port}/${name}`;
  }

  async #initialise(): Promise<void> {
    const passwordFile = `${this.#folder}/password`;
    Deno.writeTextFileSync(passwordFile, DATABASE_PASSWORD);
    if (Deno.uid() === 0) Deno.chownSync(this.#folder, NOBODY, NOBODY);
    const login = ["--username=flowgate", "--auth=scram-sha-256", `--pwfile=${passwordFile}`];
    const child = this.#run("initdb", [...login, "--no-sync", "--no-locale", "--encoding=UTF8"]);
    if (!(await child.exited).success) throw new Error(`initdb failed:\n${child.output}`);
  }

  /** PostgreSQL refuses to run as root. */
  #run(program: string, args: string[]): Child {
    const initdb = findProgram(PROGRAMS.postgres);
    if (!initdb) throw new Error("PostgreSQL was not found. Install it, or put initdb on PATH.");
    const command = [`${dirname(initdb)}/${program}`, "-D", `${this.#folder}/data`, ...args];
    const asNobody = ["setpriv", `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
    return new Child(Deno.uid() === 0 ? [...asNobody, ...command] : command, { cwd: this.#folder });
  }
}
