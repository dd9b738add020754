// The version of this build.

import project from "../deno.json" with { type: "json" };

export const VERSION: string = project.version;
