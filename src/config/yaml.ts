/** The part of `@std/yaml` that flowgate uses, for the import map that has only npm. */
import { parseDocument } from "yaml-npm";

export { stringify } from "yaml-npm";

/**
 * Where the library would print a warning that quotes the file and go on, as for an unknown tag,
 * this throws.
 */
export function parse(text: string, options: { schema?: "failsafe" } = {}): unknown {
  const document = parseDocument(text, { ...options, logLevel: "error" });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) throw problem;
  return document.toJS();
}
