// What Deno 2 gives the source and Deno 1.41 lacks. Only the offline build loads this.
import { Buffer } from "node:buffer";
import process from "node:process";
import { clearImmediate, setImmediate } from "node:timers";
import tls from "node:tls";

Object.assign(globalThis, { Buffer, clearImmediate, process, setImmediate });
URL.parse = (url, base) => URL.canParse(url, base) ? new URL(url, base) : null;

tls.createSecureContext = () => {
  const ca = [];
  return { ca, context: { addCACert: (certificates) => ca.push(certificates) } };
};
// It takes no headers and no authority, so behind a proxy that needs them it fails to connect.
globalThis.WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(url, Array.isArray(protocols) ? protocols : []);
  }
};
// The PostgreSQL driver calls these as methods of an object of its own, which Deno 1.41 refuses.
globalThis.setTimeout = setTimeout.bind(globalThis);
globalThis.clearTimeout = clearTimeout.bind(globalThis);
