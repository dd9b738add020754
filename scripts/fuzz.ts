/**
 * `deno task fuzz [--inputs 100000] [--seed 1] [--only requests]`. It fails if any input shows a
 * problem.
 */
import { parseArgs } from "node:util";
import { startRig } from "./fuzz/rig.ts";
import { fuzz } from "./fuzz/run.ts";
import { allTargets } from "./fuzz/targets.ts";

const { values } = parseArgs({
  options: {
    inputs: { type: "string", default: "100000" },
    seed: { type: "string", default: "1" },
    only: { type: "string" },
  },
});
const [inputs, seed] = [Number(values.inputs), Number(values.seed)];

await using rig = await startRig();
const targets = await allTargets(rig);
const chosen = targets.filter(([name]) => name === (values.only ?? name));
if (!Number.isInteger(inputs) || inputs < 1 || !Number.isInteger(seed) || chosen.length === 0) {
  throw new Error(
    `--inputs and --seed take whole numbers, and --only one of ${targets.map(([name]) => name)}.`,
  );
}

for (const [name, percent, target] of chosen) {
  const count = values.only ? inputs : Math.ceil(inputs * percent / 100);
  const started = performance.now();
  const { outcomes, findings } = await fuzz(target, count, seed);
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(
    `${name}: ${count} inputs, seed ${seed}, ${seconds} s, ${findings.length} kinds of problem`,
  );
  for (const [outcome, times] of Object.entries(outcomes).sort()) {
    console.log(`${String(times).padStart(8)} ${outcome}`);
  }
  for (const { problem, input, count } of findings) {
    console.log(`\nFAULT, ${count} times: ${problem}\nInput: ${input}\n`);
  }
  if (findings.length > 0) Deno.exitCode = 1;
}
