/** The fields in which a tool's author types its gates and other settings. */
import { splitList } from "../model.ts";

export interface Field<Name extends string = string> {
  readonly name: Name;
  readonly label: string;
  /** A Font Awesome 4 name. */
  readonly icon: string;
  readonly type: "str" | "num" | "bool" | "json";
  /** The default, as Node-RED stores it. */
  readonly value: string;
  readonly choices?: readonly string[];
  /** For a number that may be left empty. */
  readonly isOptional?: boolean;
}

export function field<const Name extends string>(
  name: Name,
  label: string,
  icon: string,
  type: Field["type"] = "str",
  value = "",
): Field<Name> {
  return { name, label, icon, type, value };
}

/** Reads `a, b`. What might have been meant as a list, and would be read as none, is refused. */
export function parseNames(
  text: string,
  split: (text: string) => string[] = splitList,
): readonly string[] {
  if (/^[["']/.test(text)) {
    throw new Error("it takes names with commas between them, and no brackets or quotes");
  }
  const names = split(text);
  if (names.length === 0 && text !== "") throw new Error("it has commas but no names");
  return names;
}

export function parseFlag(text: string): boolean {
  if (!/^(true|false|)$/i.test(text)) throw new Error("it must be true or false");
  return text.toLowerCase() === "true";
}
