// Every example tool, through the gateway and a real Node-RED. The parts share that Node-RED, so
// they are steps.
import { NODE_RED_VERSIONS } from "../support/node_red.ts";
import { startHome } from "./home.ts";
import { checkCases } from "./steps/cases.ts";
import { checkFailures } from "./steps/failures.ts";
import { checkGates } from "./steps/gates.ts";
import { checkSpecialities } from "./steps/specialities.ts";

// Gates are the gateway's work, so one version of Node-RED is enough for them.
const CHECKS = {
  4: [checkCases, checkFailures],
  5: [checkCases, checkGates, checkSpecialities, checkFailures],
};

for (const version of NODE_RED_VERSIONS) {
  Deno.test(`the example flows on Node-RED ${version}`, async (test) => {
    await using home = await startHome(version);
    for (const check of CHECKS[version]) {
      await check(home, (name, run) => test.step(name, () => home.afresh(run)));
    }
  });
}
