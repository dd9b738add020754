// After the Engine API's api/swagger.yaml in moby/moby.
import { type Asked, digits, flag, json, type Service } from "../stand_in.ts";

const containers = [
  {
    Id: "d81f",
    Names: ["/web/db", "/postgres"],
    Image: "postgres:17",
    State: "exited",
    Status: "Exited (0)",
  },
  {
    Id: "0b7e",
    Names: ["/jellyfin"],
    Image: "jellyfin",
    State: "running",
    Status: "Up 2 days",
    Command: "--key x",
  },
];

function frame(stream: number, bytes: Uint8Array) {
  const header = new DataView(new ArrayBuffer(8));
  header.setUint8(0, stream);
  header.setUint32(4, bytes.length);
  return [...new Uint8Array(header.buffer), ...bytes];
}

const text = new TextEncoder().encode(
  `2030-01-01T00:00:00Z ${"é".repeat(200)}\n2030-01-01T00:00:01Z oops\n`,
);
const logs: Record<string, Uint8Array<ArrayBuffer> | string> = {
  // The first frame ends inside a character.
  jellyfin: new Uint8Array([...frame(1, text.subarray(0, 300)), ...frame(2, text.subarray(300))]),
  tty: "2030-01-01T00:00:00Z \x1b[32mready\x1b[0m\r\n",
  chatty: `2030-01-01T00:00:00Z ${"x".repeat(60_000)}`,
  postgres: "",
};

/** Answers 304 for a container that is already in this state. */
const change = (state?: string) => ({ params }: Asked) => {
  const container = containers.find(({ Names }) => Names.includes(`/${params.name}`));
  if (!container) return json(404, { message: `No such container: ${params.name}` });
  return new Response(null, { status: container.State === state ? 304 : 204 });
};

const logOf = (name: string) =>
  `GET /containers/${name}/logs?stdout=true&stderr=true&timestamps=true&tail=100`;

export const docker: Service = {
  key: "docker",
  env: (url) => ({ DOCKER_URL: url }),
  authorized: (request) => !request.headers.has("authorization"),
  routes: {
    "GET /containers/json": { query: { all: flag }, answer: containers },
    "GET /containers/:name/logs": {
      query: {
        stdout: flag,
        stderr: flag,
        timestamps: flag,
        tail: digits,
        since: digits.optional(),
      },
      answer: ({ params }) =>
        new Response(logs[String(params.name)], {
          headers: { "content-type": "application/vnd.docker.raw-stream" },
        }),
    },
    "POST /containers/:name/start": { answer: change("running") },
    "POST /containers/:name/stop": { query: { t: digits.optional() }, answer: change("exited") },
    "POST /containers/:name/restart": { query: { t: digits.optional() }, answer: change() },
  },
  cases: [
    {
      tool: "docker_list",
      sends: ["GET /containers/json?all=true"],
      gets: [
        { name: "jellyfin", image: "jellyfin", state: "running", status: "Up 2 days" },
        { name: "postgres", image: "postgres:17", state: "exited", status: "Exited (0)" },
      ],
    },
    {
      tool: "docker_list",
      args: { name: "redis", all: false },
      sends: ["GET /containers/json?all=false"],
      gets: "No container matches.",
    },
    ...Object.entries({
      jellyfin: new TextDecoder().decode(text),
      tty: "2030-01-01T00:00:00Z ready\n",
      chatty: `[earlier text left out]\n${"x".repeat(50_000)}`,
    }).map(([container, gets]) => ({
      tool: "docker_logs",
      args: { container },
      sends: [logOf(container)],
      gets,
    })),
    {
      tool: "docker_logs",
      args: { container: "postgres", lines: 5, minutes: 10 },
      sends: [/^GET \/containers\/postgres\/logs\?.*&tail=5&since=\d{10}$/],
      gets: "The log has no such lines.",
    },
    ...[
      ["start", "postgres", "Started postgres."],
      ["start", "jellyfin", "jellyfin was already running."],
      ["stop", "jellyfin", "Stopped jellyfin."],
      ["stop", "postgres", "postgres was already stopped."],
      ["restart", "postgres", "Restarted postgres."],
    ].map(([action, container, gets]) => ({
      tool: `docker_${action}`,
      args: { container },
      sends: [`POST /containers/${container}/${action}`],
      gets,
    })),
    {
      tool: "docker_restart",
      args: { container: "redis", wait_seconds: 0 },
      sends: ["POST /containers/redis/restart?t=0"],
      fails: /^Docker answered 404. No such container: redis$/,
    },
    ...[".", "..", "jellyfin/../postgres", "%2e%2e", "jellyfin?t=0", "jellyfin\n", "{{url}}"].map((
      container,
    ) => (
      { tool: "docker_restart", args: { container }, sends: [], fails: /container/ }
    )),
  ],
};
