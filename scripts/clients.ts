// `deno task clients [NAME…]`: what real MCP clients can do with the gateway, as a table.

import { messageOf } from "../src/model.ts";
import { ABILITIES } from "./clients/abilities.ts";
import { installClients, REAL_CLIENTS } from "./clients/real_clients.ts";
import { Rig } from "./clients/rig.ts";
import { User } from "./clients/user.ts";

async function main(names: readonly string[]): Promise<number> {
  const chosen = REAL_CLIENTS.filter(({ name }) => {
    return names.length === 0 ||
      names.some((part) => name.toLowerCase().includes(part.toLowerCase()));
  });
  if (chosen.length === 0) {
    console.error(`The clients are: ${REAL_CLIENTS.map(({ name }) => name).join(", ")}.`);
    return 2;
  }
  await installClients();
  await using stack = new AsyncDisposableStack();
  const rig = stack.use(new Rig());
  await rig.start();
  const rows = chosen.map((client) => {
    return { user: stack.use(new User(client, rig.url, rig.env)), cells: [] as string[] };
  });
  for (const { user } of rows) await rig.addPerson(user.name, "family");

  for (const { title, prepare, check } of ABILITIES) {
    console.error(`${title}…`);
    await prepare?.(rig);
    await Promise.all(rows.map(async ({ user, cells }) => {
      try {
        if (cells[0] !== "FAILS") await check(user, rig);
        cells.push(cells[0] === "FAILS" ? "not run" : "yes");
      } catch (error) {
        cells.push("FAILS");
        const details = [user.output.slice(-3000), ...rig.logOf(user.name).slice(-5)];
        console.error([`${user.client.name}: ${messageOf(error)}`, ...details].join("\n"));
      }
    }));
  }

  printTable([
    ["Client", ...ABILITIES.map(({ title }) => title)],
    ...rows.map(({ user: { client }, cells }) => [`${client.name} ${client.version}`, ...cells]),
  ]);
  return rows.some(({ cells }) => cells.includes("FAILS")) ? 1 : 0;
}

function printTable([head = [], ...body]: readonly string[][]): void {
  const widths = head.map((_, column) => {
    return Math.max(...[head, ...body].map((row) => row[column]!.length));
  });
  for (const row of [head, widths.map((width) => "-".repeat(width)), ...body]) {
    console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column]!)).join(" | ")} |`);
  }
}

Deno.exit(await main(Deno.args));
