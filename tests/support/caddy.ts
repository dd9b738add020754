/** Real Caddy from PATH, on loopback, with no admin endpoint and no certificates. */
import { Child, statusOf } from "./process.ts";

/**
 * `sites` is a Caddyfile without global options, with a site at `url`, which is plain HTTP on
 * 127.0.0.1.
 */
export async function startCaddy(
  sites: string,
  url: string,
): Promise<AsyncDisposable & { process: Child }> {
  const folder = Deno.makeTempDirSync({ prefix: "flowgate-caddy-" });
  Deno.writeTextFileSync(
    `${folder}/Caddyfile`,
    `{\n\tadmin off\n\tauto_https off\n\tdefault_bind 127.0.0.1\n}\n${sites}`,
  );
  const env = { HOME: folder, XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder };
  const process = new Child(["caddy", "run", "--config", `${folder}/Caddyfile`], { env });
  await process.ready(() => statusOf(url));
  return {
    process,
    async [Symbol.asyncDispose]() {
      await process.stop("SIGKILL");
      await Deno.remove(folder, { recursive: true });
    },
  };
}
