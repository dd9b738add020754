// After routes/api.js in rest980, and lib/v2/local.js and the README of dorita980, which it wraps.
import { z } from "zod";
import { SECRET, type Service } from "../stand_in.ts";

export const rest980: Service = {
  key: "rest980",
  env: (url) => ({
    REST980_URL: url,
    REST980_USERNAME: "robot",
    REST980_PASSWORD: SECRET,
    REST980_ROOMS: "Kitchen=1, living room = 5,",
    REST980_MAP_ID: "ground",
  }),
  authorized: (request) =>
    request.headers.get("authorization") === `Basic ${btoa(`robot:${SECRET}`)}`,
  routes: {
    "GET /api/local/info/mission": {
      answer({ earlier }) {
        const phase = earlier.includes("GET /api/local/action/pause") ? "stop" : "run";
        const cleanMissionStatus = { cycle: "clean", phase, error: 0, notReady: 0 };
        return { cleanMissionStatus, bin: { present: true, full: false }, batPct: 81 };
      },
    },
    "GET /api/local/info/state": {
      answer: {
        pmaps: [{ upstairs: "300101T090000" }, { ground: "300202T100000" }],
        lastCommand: {
          command: "start",
          pmap_id: "ground",
          regions: [{ region_id: "7", type: "rid" }],
        },
      },
    },
    "GET /api/local/action/(start|stop|pause|resume|dock)": { answer: { ok: null } },
    "POST /api/local/action/cleanRoom": {
      body: z.strictObject({
        ordered: z.literal([0, 1]),
        pmap_id: z.string(),
        user_pmapv_id: z.string(),
        regions: z.array(z.strictObject({ region_id: z.string(), type: z.literal("rid") })).min(1),
      }),
      answer: { ok: null },
    },
  },
  cases: [
    {
      tool: "roomba_status",
      sends: ["GET /api/local/info/mission"],
      gets: {
        activity: "cleaning",
        job: "clean",
        battery_percent: 81,
        bin_present: true,
        bin_full: false,
      },
    },
    {
      tool: "roomba_rooms",
      sends: ["GET /api/local/info/state"],
      gets: { rooms: ["kitchen", "living room"], last_map_id: "ground", last_region_ids: ["7"] },
    },
    {
      tool: "roomba_clean_rooms",
      args: { rooms: ["Living Room", "kitchen"] },
      sends: ["GET /api/local/info/state", ["POST /api/local/action/cleanRoom", {
        ordered: 1,
        pmap_id: "ground",
        user_pmapv_id: "300202T100000",
        regions: [{ region_id: "5", type: "rid" }, { region_id: "1", type: "rid" }],
      }]],
      gets: "Told the robot to clean: living room, kitchen.",
    },
    {
      tool: "roomba_clean_rooms",
      args: { rooms: ["kitchen", "constructor"] },
      sends: [],
      fails: /^There is no room "constructor". The rooms are: kitchen, living room.$/,
    },
    ...["start", "pause", "resume", "stop"].map((action) => ({
      tool: "roomba_control",
      args: { action },
      sends: [`GET /api/local/action/${action}`],
      gets: `Told the robot to ${action}.`,
    })),
    {
      tool: "roomba_dock",
      sends: ["info/mission", "action/pause", "info/mission", "action/dock"].map((path) =>
        `GET /api/local/${path}`
      ),
      gets: "Told the robot to dock.",
    },
  ],
};
