/** The gate that has the caller confirm each call, so that a model cannot act alone. */
import { field, parseFlag } from "../field.ts";
import type { Gate } from "../gate.ts";

export const confirmGate: Gate<"confirm", boolean> = {
  field: field("confirm", "Ask the user before each call", "hand-paper-o", "bool", "false"),
  help: "the client shows the arguments and waits for approval. If it cannot, built-in sign-in " +
    "gives the user a link.",
  parse: parseFlag,
  checkCall: (confirm) => confirm ? [{ is: "confirmation" }] : [],
  describe: (confirm) =>
    confirm ? [{ text: "the user must confirm each call", tag: "asks the user" }] : [],
};
