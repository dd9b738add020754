// What Deno 2 gives the source and Deno 1.41 lacks. Only the offline build loads this.
import { Buffer } from "node:buffer";
import { clearImmediate, setImmediate } from "node:timers";

Object.assign(globalThis, { Buffer, clearImmediate, setImmediate });
URL.parse = (url, base) => URL.canParse(url, base) ? new URL(url, base) : null;
