/** How much more than in the middle of the run the gateway may hold at its end. */
export const MAX_GROWTH = 0.1;

export async function residentMegabytes(pid: number): Promise<number> {
  const { stdout } = await new Deno.Command("ps", { args: ["-o", "rss=", "-p", String(pid)] })
    .output();
  const kibibytes = parseInt(new TextDecoder().decode(stdout));
  if (Number.isNaN(kibibytes)) throw new Error("The gateway has ended.");
  return Math.round(kibibytes * 1024 / 1e6);
}

/** The median of each fifth of the samples. Single ones rise and fall with garbage collection. */
export function mediansByFifth(samples: readonly number[]): number[] {
  return [0, 1, 2, 3, 4].map((fifth) => {
    const part = samples.slice(
      Math.floor(samples.length * fifth / 5),
      Math.ceil(samples.length * (fifth + 1) / 5),
    );
    return part.sort((a, b) => a - b)[Math.floor(part.length / 2)]!;
  });
}
