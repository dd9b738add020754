/**
 * `deno task bench [--rounds 9] [--seconds 3] [--plot FILE]`: the gateway beside a bare flow. See
 * docs/reference/performance.md.
 */
import { parseArgs } from "node:util";
import { measureDeploys } from "./bench/deploys.ts";
import { plotRates } from "./bench/plot.ts";
import { alternate, type Figures, type Trial } from "./bench/rounds.ts";
import {
  bareLoad,
  callLoad,
  type Clients,
  listLoad,
  POLL_SECONDS,
  setStage,
  type Stage,
  tokensFor,
} from "./bench/stage.ts";
import { megabytes } from "./bench/usage.ts";
import type { Load } from "./bench/wrk.ts";

const REVISIONS = ["2025-11-25", "2026-07-28"];
const RATE_TARGETS = {
  "tools/call, one tool": 1.3,
  "tools/call, 20 tools": 0.7,
  "tools/list of 20 tools": 3,
};
const MAX_LATENCY_RATIO = 3;
const MAX_CPU_RATIO = 1.5;
const MAX_MEGABYTES = 250;
/**
 * wrk opens its connections anew for each round, and abandons a call on each. With 320, that skews
 * a short round.
 */
const CROWD_STRETCH = 4;
const MAX_DEPLOY_ROUNDS = 5;

const { values } = parseArgs({
  options: {
    rounds: { type: "string", default: "9" },
    seconds: { type: "string", default: "3" },
    plot: { type: "string" },
  },
});
const length = { rounds: Number(values.rounds), seconds: Number(values.seconds) };
if (!Object.values(length).every((value) => Number.isInteger(value) && value >= 1 && value <= 60)) {
  throw new Error("--rounds and --seconds each take a whole number from 1 to 60.");
}

function verdict(work: string, figure: string, target: string, met: boolean): void {
  console.log(
    `${work.padEnd(44)} ${figure.padEnd(34)} ${target.padEnd(14)} ${met ? "met" : "MISSED"}`,
  );
  if (!met) Deno.exitCode = 1;
}

function ratioOf(figure: number, base: number, digits: number, unit: string): string {
  return `${(figure / base).toFixed(2)} × (${figure.toFixed(digits)} / ${base.toFixed(digits)} ` +
    `${unit})`;
}

async function measureLoads(): Promise<
  { figures: Map<string, Figures>; idle: number; peaks: number[] }
> {
  await using small = await setStage(20);
  await using large = await setStage(200);
  const idle = megabytes(small.gateway.pid, "now");
  const [few, many] = [await tokensFor(small, 32), await tokensFor(large, 10_000)];
  const inEachRevision = (
    work: string,
    stage: Stage,
    load: (clients: Clients) => Load,
    stretch = 1,
  ): Trial[] =>
    REVISIONS.map((revision) => {
      return {
        name: `${work}, ${revision}`,
        stage,
        stretch,
        load: load({ revision, tokens: few, connections: 32 }),
      };
    });
  const crowd = { tokens: many, connections: 320 };
  // Loads that are compared run close together.
  const figures = await alternate(length, [
    ...inEachRevision("tools/list of 20 tools", small, (clients) => listLoad(small, clients)),
    ...inEachRevision("tools/call, one tool", small, (clients) => callLoad(small, clients, 1)),
    { name: "bare", stage: small, stretch: 1, load: bareLoad(small, 32) },
    ...inEachRevision("tools/call, 20 tools", small, (clients) => callLoad(small, clients, 20)),
    ...inEachRevision(
      "200 tools",
      large,
      (clients) => callLoad(large, { ...clients, ...crowd }, 200),
      CROWD_STRETCH,
    ),
    ...inEachRevision(
      "one connection",
      small,
      (clients) => callLoad(small, { ...clients, connections: 1 }, 1),
    ),
    { name: "one connection, bare", stage: small, stretch: 1, load: bareLoad(small, 1) },
  ]);
  return {
    figures,
    idle,
    peaks: [small, large].map(({ gateway }) => megabytes(gateway.pid, "peak")),
  };
}

const { figures, idle, peaks } = await measureLoads();
const deploys = await measureDeploys(1_000, Math.min(length.rounds, MAX_DEPLOY_ROUNDS));
const of = (name: string): Figures => figures.get(name)!;

console.table(Object.fromEntries(figures));
for (const revision of REVISIONS) {
  const bare = of("bare").rate;
  for (const [work, target] of Object.entries(RATE_TARGETS)) {
    const { rate } = of(`${work}, ${revision}`);
    verdict(
      `${work}, ${revision}`,
      ratioOf(rate, bare, 0, "a second"),
      `≥ ${target} ×`,
      rate >= target * bare,
    );
  }
  const [latency, bareLatency] = [
    of(`one connection, ${revision}`).medianMs,
    of("one connection, bare").medianMs,
  ];
  const quick = latency <= MAX_LATENCY_RATIO * bareLatency;
  verdict(
    `median latency, ${revision}`,
    ratioOf(latency, bareLatency, 2, "ms"),
    `≤ ${MAX_LATENCY_RATIO} ×`,
    quick,
  );
  const [cpu, baseCpu] = [
    of(`200 tools, ${revision}`).gatewayCpu,
    of(`tools/call, 20 tools, ${revision}`).gatewayCpu,
  ];
  const scales = cpu <= MAX_CPU_RATIO * baseCpu;
  verdict(
    `CPU per call, 200 tools, ${revision}`,
    ratioOf(cpu, baseCpu, 0, "µs"),
    `≤ ${MAX_CPU_RATIO} ×`,
    scales,
  );
}
const memory = `${idle.toFixed(0)}; ${peaks.map((peak) => peak.toFixed(0)).join("; ")} MB`;
verdict(
  "memory idle; peak with 20 tools; with 200",
  memory,
  `≤ ${MAX_MEGABYTES} MB`,
  Math.max(...peaks) <= MAX_MEGABYTES,
);
for (const [kind, seconds] of Object.entries(deploys)) {
  const slowest = Math.max(...seconds);
  const figure = `${Math.min(...seconds).toFixed(2)} to ${slowest.toFixed(2)} s`;
  verdict(
    `deploy to listed, 1,000 tools, ${kind}`,
    figure,
    `≤ ${POLL_SECONDS + 1} s`,
    slowest <= POLL_SECONDS + 1,
  );
}

if (values.plot) {
  const groups = Object.entries(RATE_TARGETS).map(([work, target]) => {
    return {
      work,
      target,
      bars: REVISIONS.map((label) => ({ label, rate: of(`${work}, ${label}`).rate })),
    };
  });
  Deno.writeTextFileSync(values.plot, plotRates(of("bare").rate, groups));
}
