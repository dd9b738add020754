// Tells the gateway of the redeploy, so that open calls end now and not at their time-out.
globalThis.flowgate?.stop();
