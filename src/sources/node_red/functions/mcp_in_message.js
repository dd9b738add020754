// The work is in On Start. `flowgate install` replaces this code, so do not edit it.
if (msg.req) globalThis.flowgate.accept(msg.req, msg.res._res);
else globalThis.flowgate.flush();
