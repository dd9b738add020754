// What a form has done, on its way to the next page. It goes in a cookie, so that it shows once,
// and no link can make a page say it.

import * as z from "zod";
import { parseJson } from "../net/json.ts";
import { clip, localTime } from "./format.ts";
import type { Content } from "./html.ts";
import { notice } from "./parts.ts";

/** A cookie holds 4 KB, and a character may take nine bytes of it. */
const MAX_PART_LENGTH = 120;

const NOTICE = z.object({
  /** A number is a time. */
  parts: z.array(z.union([z.string(), z.int().min(0).max(8e15)])),
  tone: z.enum(["good", "warn", "bad"]),
});

export type Notice = z.infer<typeof NOTICE>;

export function done(...parts: Notice["parts"]): Notice {
  return { parts, tone: "good" };
}

export function encodeNotice({ parts, tone }: Notice): string {
  const clipped = parts.map((part) => {
    return typeof part === "string" ? clip(part, MAX_PART_LENGTH).toWellFormed() : part;
  });
  return JSON.stringify({ parts: clipped, tone });
}

export function showNotice(cookie: string): Content {
  const { data } = NOTICE.safeParse(parseJson(cookie));
  const parts = data?.parts.map((part) => typeof part === "number" ? localTime(part) : part);
  return data && notice(parts, data.tone);
}
