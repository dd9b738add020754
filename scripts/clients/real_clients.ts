// The clients, their pinned versions, and how each is set up, signed in and run.

import { ROOT } from "../../tests/support/process.ts";
import { installOnce } from "../install_once.ts";

export const FOLDER = `${ROOT}dist/clients`;
const BIN = `${FOLDER}/node_modules/.bin`;
const PYTHON = `${FOLDER}/python/bin/python`;
const PROMPT = "Go ahead.";

export interface Recipe {
  env?: Record<string, string>;
  /** For a client that refreshes only by its own clock: what puts that clock an hour ahead. */
  hourLater?: Record<string, string>;
  /** By their path in the home folder. */
  files?: Record<string, string | object>;
  /** Shell lines. They run on a terminal, where some ask before they open a browser. */
  signIn: string;
  converse: string[];
}

export interface RealClient {
  name: string;
  package: string;
  version: string;
  recipe(serverUrl: string, modelUrl: string): Recipe;
}

const PYTHON_SDK: RealClient = {
  name: "Python SDK",
  package: "mcp",
  version: "2.4.1",
  recipe: (url, model) => ({
    signIn: `"${PYTHON}" "${ROOT}scripts/clients/python_client.py" ${url}`,
    converse: [PYTHON, `${ROOT}scripts/clients/python_client.py`, url, model],
  }),
};

const FROM_NPM: readonly RealClient[] = [{
  name: "Claude Code",
  package: "@anthropic-ai/claude-code",
  version: "2.1.358",
  recipe: (url, model) => ({
    env: {
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: "stand-in",
      ENABLE_TOOL_SEARCH: "false",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    },
    signIn: `claude mcp add --transport http home ${url} && claude mcp login home`,
    converse: [`${BIN}/claude`, "-p", PROMPT, "--allowedTools", "mcp__home"],
  }),
}, {
  name: "Codex",
  package: "@openai/codex",
  version: "0.177.3",
  recipe: (url, model) => ({
    files: {
      ".codex/config.toml": `model = "stand-in"
model_provider = "stand-in"
mcp_oauth_credentials_store = "file"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.stand-in]
name = "stand-in"
base_url = "${model}"
wire_api = "responses"
`,
    },
    signIn: `codex mcp add home --url ${url}`,
    converse: [
      `${BIN}/codex`,
      "exec",
      "--skip-git-repo-check",
      '--config=mcp_servers.home.default_tools_approval_mode="approve"',
      "--config=mcp_servers.home.required=true",
      PROMPT,
    ],
  }),
}, {
  name: "Gemini CLI",
  package: "@google/gemini-cli",
  version: "0.72.0",
  recipe: (httpUrl, model) => ({
    env: {
      GOOGLE_GEMINI_BASE_URL: model,
      GEMINI_API_KEY: "stand-in",
      GEMINI_MODEL: "gemini-2.5-flash",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
    },
    hourLater: {
      NODE_OPTIONS: "--import=data:text/javascript,const{now}=Date;Date.now=()=>now()+3600e3",
    },
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        mcpServers: { home: { httpUrl, trust: true, oauth: { enabled: true } } },
      },
    },
    signIn: `gemini -p "${PROMPT}"`,
    converse: [`${BIN}/gemini`, "-p", PROMPT],
  }),
}, {
  name: "opencode",
  package: "opencode-ai",
  version: "1.19.5",
  recipe: (url, baseURL) => ({
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    },
    files: {
      "opencode.json": {
        model: "local/stand-in",
        provider: {
          local: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL },
            models: { "stand-in": {} },
          },
        },
        mcp: { home: { type: "remote", url } },
      },
    },
    signIn: "opencode mcp auth home",
    converse: [`${BIN}/opencode`, "run", PROMPT],
  }),
}];

export const REAL_CLIENTS: readonly RealClient[] = [...FROM_NPM, PYTHON_SDK];

export function installClients(): Promise<void> {
  const packages = FROM_NPM.map((client) => `${client.package}@${client.version}`);
  return installOnce(FOLDER, [
    ["npm", "install", "--no-audit", "--no-fund", "--prefix", FOLDER, ...packages],
    ["python3", "-m", "venv", `${FOLDER}/python`],
    [PYTHON, "-m", "pip", "install", "--quiet", `${PYTHON_SDK.package}==${PYTHON_SDK.version}`],
  ]);
}
