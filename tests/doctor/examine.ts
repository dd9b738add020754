import { once } from "node:events";
import { createServer } from "node:net";
import { assert, assertEquals } from "assert";
import { doctorContextOf } from "../../src/cli/doctor.ts";
import { diagnose } from "../../src/doctor/doctor.ts";
import { checkedConfig, configFile } from "../support/config.ts";
import { startIssuer } from "../support/issuer.ts";

/** It hangs up on whoever connects. A closed port could be taken by another test. */
const deadEnd = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1").unref();
await once(deadEnd, "listening");
export const NOWHERE = `http://127.0.0.1:${deadEnd.address().port}`;

/** Keys without `listen` are of a gateway that is not serving. */
export function examine(keys, changes = {}) {
  const config = checkedConfig(configFile(keys.listen ? keys : { publicUrl: NOWHERE, ...keys }));
  return diagnose({ ...doctorContextOf(config), callbackMs: 30_000, ...changes }, config.servers);
}

export function statusOf(findings, check) {
  return findings.filter((finding) => finding.check === check).map(({ status }) => status).join();
}

/**
 * Asserts that these are the only warnings and failures, bar a gateway that is not serving. Returns
 * their text.
 */
export function troubles(findings, ...expected) {
  const found = findings.filter(({ check, status }) => {
    return status === "fail" || (status === "warn" && check !== "gateway");
  });
  const text = found.map(({ message, fix }) => `${message} → ${fix}`).join("\n");
  assertEquals(
    found.map(({ status, check }) => `${status} ${check}`),
    expected,
    `${expected} expected, not:\n${text}`,
  );
  for (const { fix } of found) assert(fix);
  return text;
}

export async function startHealthyIssuer() {
  const issuer = await startIssuer();
  issuer.metadata = { registration_endpoint: `${issuer.url}/register` };
  return issuer;
}
