/** Gives the bytes in a flow's answer their media type, and the form that MCP wants. */
import { Buffer } from "node:buffer";
import type { Entry } from "../catalogue/entry.ts";
import { type Answer, isJsonObject, type JsonObject } from "../model.ts";
import { typeOfName } from "./file_types.ts";

export const UNKNOWN_BYTES = "application/octet-stream";
/** A model's API may refuse any other image or sound, so those stay opaque. */
const COMMON_TYPE = /^(image\/(png|jpeg|gif|webp)|audio\/(mpeg|wav|ogg|flac)|application\/pdf)$/;
/** Base64 for the first 4 KB, which tell every common type. */
const HEAD_CHARACTERS = 5_464;
/** RFC 2397. Canvases, cameras and image services give pictures in this form. */
const DATA_URL = /^data:([^;,]{1,200})?[^,]{0,200};base64,/i;

export function mayHoldBytes(answer: Answer): boolean {
  return answer.as === "bytes" || answer.as === "whole" ||
    (answer.as === "result" && Array.isArray(answer.payload));
}

/** It changes the blocks in place. */
export async function withMediaTypes<Given extends Answer>(
  answer: Given,
  entry: Pick<Entry, "mimeType" | "outputSchema">,
): Promise<Given> {
  if (answer.as === "bytes") {
    const byName = typeOfName(answer.filename ?? "");
    const found = await mediaTypeOf(answer.base64, answer.mimeType || byName || entry.mimeType);
    // Node-RED's `http response` gives that label to any Buffer.
    return { ...answer, mimeType: found === UNKNOWN_BYTES ? byName ?? found : found };
  }
  if (answer.as === "result" && !entry.outputSchema) await completeBlocks(answer.payload);
  if (answer.as === "whole" && isJsonObject(answer.result)) {
    const { content, contents, messages } = answer.result;
    for (const list of [content, contents, messages]) await completeBlocks(list);
  }
  return answer;
}

async function completeBlocks(list: unknown): Promise<void> {
  for (const item of Array.isArray(list) ? list.filter(isJsonObject) : []) {
    const block = "role" in item && isJsonObject(item["content"]) ? item["content"] : item;
    const { type, resource } = block;
    const holder = type === "resource" && isJsonObject(resource) ? resource : block;
    if (type === "image" || type === "audio") await completeBytes(block, "data");
    else if (typeof holder["uri"] === "string") await completeBytes(holder, "blob");
  }
}

async function completeBytes(holder: JsonObject, key: "data" | "blob"): Promise<void> {
  const { [key]: base64, mimeType: declared } = holder;
  if (typeof base64 !== "string") return;
  const [opening = "", typeInUrl] = DATA_URL.exec(base64) ?? [];
  const data = holder[key] = base64.slice(opening.length);
  const mimeType = await mediaTypeOf(data, typeof declared === "string" ? declared : typeInUrl);
  if (mimeType) holder["mimeType"] = mimeType;
}

/**
 * An image's bytes outrank its label too, because a model's API refuses one that is mislabelled.
 */
async function mediaTypeOf(
  base64: string,
  declared: string | undefined,
): Promise<string | undefined> {
  const label = declared?.trim().toLowerCase() ?? "";
  const isUnlabelled = label === "" || label.startsWith(UNKNOWN_BYTES);
  if (!isUnlabelled && !label.startsWith("image/")) return declared;
  const head = Buffer.from(base64.slice(0, HEAD_CHARACTERS), "base64");
  // Loaded only now, so that no thread but the worker ever does: it reads the environment.
  const { fileTypeFromBuffer } = await import("file-type");
  // It throws on some files that are cut short, as this one is.
  const found = await fileTypeFromBuffer(head).catch(() => undefined);
  const type = found?.mime.split(";")[0] ?? "";
  const decides = COMMON_TYPE.test(type) && (isUnlabelled || type.startsWith("image/"));
  return decides ? type : declared || undefined;
}
