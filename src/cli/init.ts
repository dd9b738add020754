// `flowgate init`: prints a configuration to start from.

import type { z } from "zod";
import { machineTimeZone } from "../config/time_zone.ts";
import { baseUrl, origin, suggestion } from "../config/values.ts";
import { randomSecret } from "../net/secret.ts";
import { type Command, EXIT_OK, type Invocation, UsageError } from "./command.ts";
import { printError, printSecret } from "./output.ts";
import { PROVIDER_PRESETS, type ProviderPreset } from "./provider_presets.ts";
import { isLoopback } from "../net/address.ts";
import { signInPreset } from "./sign_in_presets.ts";

const PROVIDERS = Object.keys(PROVIDER_PRESETS);

export const init: Command = {
  summary: "Prints a commented starting configuration with fresh secrets.",
  details: "Save it with flowgate init > flowgate.yaml. Only you can then read that file.",
  options: {
    "node-red": {
      value: "URL",
      about: "The address of Node-RED's editor. Default: http://127.0.0.1:1880.",
    },
    "public-url": { value: "URL", about: "The address at which clients reach the gateway." },
    "sign-in": {
      value: "[KIND]",
      mayBeBare: true,
      about: "People sign in at flowgate, in place of a debug token. With home-assistant, oidc " +
        "or github, also by their account there.",
    },
    "sign-in-url": { value: "URL", about: "The address of that Home Assistant or issuer." },
    provider: {
      value: "NAME",
      about: `Takes the tokens of ${PROVIDERS.join(", ")}, and needs no store.`,
    },
    docker: { about: "For containers named flowgate and node-red on one network." },
  },
  run(invocation): number {
    const docker = invocation.has("docker");
    const preset = presetFor(invocation.text("provider"));
    const signIn = invocation.has("sign-in");
    if (signIn && preset) throw new UsageError("Choose one of --sign-in and --provider.");
    const nodeRedUrl = address(invocation, "node-red", baseUrl) ??
      `http://${docker ? "node-red" : "127.0.0.1"}:1880`;
    const publicUrl = address(invocation, "public-url", origin) ??
      defaultPublicUrl(preset, signIn);
    const { protocol, hostname } = new URL(publicUrl);
    if (signIn && protocol !== "https:" && !isLoopback(hostname)) {
      throw new UsageError("--public-url must be https:// or loopback with --sign-in.");
    }
    const kind = invocation.text("sign-in");
    const providerUrl = address(invocation, "sign-in-url", baseUrl);
    if (providerUrl && !kind) throw new UsageError("--sign-in-url needs a KIND after --sign-in.");
    const provider = kind ? signInPreset(kind, publicUrl, providerUrl) : undefined;
    const rest = signIn ? withSignIn(docker, publicUrl) : servers(preset, publicUrl);
    const parts = [listeners(docker, publicUrl), nodeRed(nodeRedUrl), provider?.yaml, rest];
    printSecret(parts.filter(Boolean).join("\n\n"));
    if (provider) printError(provider.advice);
    return EXIT_OK;
  },
};

/** Browsers refuse passkeys on an IP address, so built-in sign-in gets a name. */
function defaultPublicUrl(preset: ProviderPreset | undefined, signIn: boolean): string {
  if (preset) return "https://mcp.example.com";
  return `http://${signIn ? "localhost" : "127.0.0.1"}:8780`;
}

function presetFor(typed: string | undefined): ProviderPreset | undefined {
  if (typed === undefined) return undefined;
  const name = typed.toLowerCase().replace(/[-_ ]/g, "");
  if (PROVIDERS.includes(name)) return PROVIDER_PRESETS[name];
  throw new UsageError(
    `There is no recipe for "${typed}".${suggestion(typed, PROVIDERS)} Choose from ` +
      `${PROVIDERS.join(", ")}.`,
  );
}

function address(
  invocation: Invocation,
  option: string,
  schema: z.ZodType<string>,
): string | undefined {
  const { data, error } = schema.optional().safeParse(invocation.text(option));
  if (error) throw new UsageError(`--${option} ${error.issues[0]!.message}`);
  return data;
}

function listeners(docker: boolean, publicUrl: string): string {
  const host = docker ? "0.0.0.0" : "127.0.0.1";
  const reachedByName = `
  url: http://flowgate:8781 # how Node-RED reaches this container
  token: ${randomSecret()} # the password of the console and the metrics`;
  const admin = `
  adminToken: ${randomSecret()} # signs you in to the console`;
  return `# flowgate's configuration. It holds secrets, so keep it to yourself. \`flowgate check\` checks it.
# A value may also be \${FLOWGATE_NAME} from the environment, or \${file:PATH}.

listen: ${host}:8780 # MCP and sign-in; put your TLS proxy in front of this
publicUrl: ${publicUrl} # the address that clients use
# trustedProxies: [${
    docker ? "172.16.0.0/12" : "127.0.0.1"
  }] # your proxy, once it sets X-Forwarded-For itself
timeZone: ${machineTimeZone() ?? "UTC"} # yours, such as Europe/Berlin, for rules on time and amount

internal:
  listen: ${host}:8781 # callbacks, health, metrics and the console; never expose this${
    docker ? reachedByName : ""
  }${admin}`;
}

function nodeRed(url: string): string {
  return `nodeRed:
  url: ${url} # the editor's address
  secret: ${randomSecret()} # \`flowgate install\` gives this to Node-RED
  # username: admin # if the editor asks for a login
  # password: \${FLOWGATE_NODE_RED_PASSWORD}`;
}

function withSignIn(docker: boolean, publicUrl: string): string {
  return `store: ${
    docker ? "/data" : "data"
  } # a folder for people and keys; or postgres://… for replicas

servers:
  home: # served at /mcp/home
    name: Home
    auth:
      signIn: true # invite people with \`flowgate people add NAME --groups a,b\`
    access:
      defaultGroups: [admin] # who may use a tool that names no groups

# To connect Claude Code:
# claude mcp add --transport http home ${publicUrl}/mcp/home`;
}

function servers(preset: ProviderPreset | undefined, publicUrl: string): string {
  const debugToken = randomSecret();
  const auth = preset
    ? [
      `# Sign-in with ${preset.title}; docs/how-to/provider-tokens.md has the steps.`,
      ...preset.auth(`${publicUrl}/mcp/home`),
    ]
    : [
      "# For a first try. `flowgate init --sign-in` shows real sign-in.",
      `debugToken: ${debugToken}`,
      "debugGroups: [admin]",
    ];
  const access = [
    ...preset?.access ?? [],
    "defaultGroups: [admin] # who may use a tool that names no groups",
  ];
  const indented = (lines: string[]): string => lines.map((line) => `      ${line}`).join("\n");
  const header = preset
    ? " --client-id CLIENT-ID --callback-port 8790"
    : ` --header "Authorization: Bearer ${debugToken}"`;
  return `servers:
  home: # served at /mcp/home
    name: Home
    auth:
${indented(auth)}
    access:
${indented(access)}

# To connect Claude Code:
# claude mcp add --transport http home ${publicUrl}/mcp/home${header}`;
}
