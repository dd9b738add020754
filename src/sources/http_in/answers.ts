// Turns the response of an `http in` flow into the answer to a call.

import { Buffer } from "node:buffer";
import type { Answer } from "../../model.ts";
import { parseJson } from "../../net/json.ts";
import { failure, MAY_HAVE_RUN } from "../source.ts";

const MAX_ERROR_CHARACTERS = 2000;
const JSON_TYPE = /^application\/(.+\+)?json$/;
const TEXT_TYPE = /^text\/|^application\/((.+\+)?(xml|yaml)|javascript|x-ndjson)$|^$/;

export function answerOf(
  status: number,
  headers: ReadonlyMap<string, string>,
  body: Buffer,
): Answer {
  const [type = "", ...parameters] = (headers.get("content-type") ?? "").toLowerCase().split(";");
  const mimeType = type.trim();
  const isText = JSON_TYPE.test(mimeType) || TEXT_TYPE.test(mimeType);
  const text = isText ? decode(body, parameters.join(";")) : "";
  if (status >= 300) return errorOf(status, text);
  const emptyMessage = `The flow answered with status ${status}, and no content.`;
  if (body.length === 0) return { as: "result", payload: null, emptyMessage };
  if (!isText) return { as: "bytes", base64: body.toString("base64"), mimeType };
  const value = JSON_TYPE.test(mimeType) ? parseJson(text) : undefined;
  return { as: "result", payload: value === undefined ? text : value };
}

function decode(body: Buffer, parameters: string): string {
  const charset = /charset="?([\w-]+)/.exec(parameters)?.[1];
  return new TextDecoder(charset).decode(body);
}

function errorOf(status: number, text: string): Answer {
  // These come from a proxy, whose page says nothing of the flow.
  if (status >= 502 && status <= 504 && text.trimStart().startsWith("<")) {
    return failure("lost", `Status ${status} came back. ${MAY_HAVE_RUN}`);
  }
  const opening = status < 400
    ? `The flow answered with status ${status}, a redirect, which is not followed.`
    : `The flow answered with status ${status}.`;
  const shown = text.length > MAX_ERROR_CHARACTERS
    ? `${text.slice(0, MAX_ERROR_CHARACTERS)}…`
    : text;
  return { as: "error", message: `${opening} ${shown}`.trim() };
}
