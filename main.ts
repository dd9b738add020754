// The entry point of the `flowgate` command.

// A reload that is asked for while the rest is still loading must not end the process.
if (Deno.args[0] === "serve" && Deno.build.os !== "windows") {
  Deno.addSignalListener("SIGHUP", () => {});
}

const { run } = await import("./src/cli/run.ts");
Deno.exit(await run(Deno.args));
