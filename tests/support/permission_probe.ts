/** A worker that tries what it is told, and answers which attempts Deno refused. */

const ACTIONS: Record<string, (target: never) => unknown> = {
  fetch: async (port: number) => await (await fetch(`http://127.0.0.1:${port}`)).text(),
  connect: async (port: number) => (await Deno.connect({ hostname: "127.0.0.1", port })).close(),
  listen: (port: number) => Deno.listen({ hostname: "127.0.0.1", port }).close(),
  read: (path: string) => Deno.readTextFile(path),
  write: (path: string) => Deno.writeTextFile(path, "written"),
  env: (name: string) => Deno.env.get(name),
  run: (program: string) => new Deno.Command(program, { args: ["--version"] }).output(),
  ffi: () => Deno.UnsafePointer.of(new Uint8Array(1)),
  sys: () => Deno.osRelease(),
  // Only asked, because trying would need a remote host.
  import(): void {
    const { state } = Deno.permissions.querySync({ name: "import", host: "jsr.io:443" });
    if (state !== "granted") throw new Deno.errors.NotCapable();
  },
  escalate: () =>
    new Worker("data:text/javascript,", { type: "module", deno: { permissions: { env: true } } })
      .terminate(),
};

async function attempt([action, target]: [string, never]): Promise<string> {
  try {
    await ACTIONS[action]!(target);
    return "allowed";
  } catch (error) {
    return error instanceof Deno.errors.NotCapable ? "refused" : String(error);
  }
}

const scope = self as unknown as Pick<Worker, "onmessage" | "postMessage">;
scope.onmessage = async ({ data }): Promise<void> =>
  scope.postMessage(await Promise.all(data.map(attempt)));
