// The media type that a file's name stands for.

import { getMimeType, mimes } from "hono/utils/mime";

const OFFICE = "application/vnd.openxmlformats-officedocument";
const OPEN_DOCUMENT = "application/vnd.oasis.opendocument";

/** Hono knows the web's types, and no office documents. */
const TYPES = {
  ...mimes,
  doc: "application/msword",
  docx: `${OFFICE}.wordprocessingml.document`,
  odp: `${OPEN_DOCUMENT}.presentation`,
  ods: `${OPEN_DOCUMENT}.spreadsheet`,
  odt: `${OPEN_DOCUMENT}.text`,
  ppt: "application/vnd.ms-powerpoint",
  pptx: `${OFFICE}.presentationml.presentation`,
  xls: "application/vnd.ms-excel",
  xlsx: `${OFFICE}.spreadsheetml.sheet`,
};

export function typeOfName(filename: string): string | undefined {
  return getMimeType(filename.trim(), TYPES);
}
