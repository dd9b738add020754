// `flowgate version`: prints the version.

import { VERSION } from "../version.ts";
import { type Command, EXIT_OK } from "./command.ts";
import { printResult } from "./output.ts";

export const version: Command = {
  summary: "Prints the version.",
  run(): number {
    printResult(`flowgate ${VERSION}`);
    return EXIT_OK;
  },
};
