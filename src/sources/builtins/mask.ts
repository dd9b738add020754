/**
 * Hides the secrets that people type into nodes. It goes by names and shapes, so it cannot find
 * them all.
 */
import { isJsonObject, mapValues } from "../../model.ts";

export const MASK = "[masked]";

const SECRET_PARTS =
  /passw(or)?d|passphrase|secret|token|(api|access|private)key|authorization|cookie|credential/;
/** Too short to look for inside other words. */
const SECRET_WORDS = new Set([
  "pass",
  "pwd",
  "pw",
  "auth",
  "psk",
  "jwt",
  "bearer",
  "sig",
  "signature",
]);

/**
 * Where one property names a setting and another holds it: variables, headers, and the rules of
 * stock nodes.
 */
const NAMED_BY: Readonly<Record<string, readonly string[]>> = {
  value: ["name", "key"],
  valueValue: ["keyType", "keyValue"],
  to: ["p"],
  v: ["p"],
  template: ["field"],
  rules: ["property"],
};

/**
 * Each keeps its first group and hides the rest. The look-behinds start each at a word, which keeps
 * them linear.
 */
const SECRET_SHAPES = [
  /(:\/\/[^\s/:@"'`]*:)[^\s/"'`]+(?=@)/g,
  /(:\/\/)[^\s/:@"'`]+(?=@)/g,
  /(\b(?:Bearer|Basic|Token) +)(?![a-z]+(?![\w.~+/=-]))[\w.~+/=-]{6,}/g,
  /(?<![\w-])(--(?:password|token|api-key) {1,8}["']?|(?:-u|--user) {1,8}["']?[\w.@-]+:)[^\s"']+/g,
  /(?<![\w-])()eyJ[\w-]+\.[\w-]+\.[\w-]*/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:(?!-----)[^])+/g,
  /(hooks\.slack\.com\/services\/|\/api\/webhooks?\/|api\.telegram\.org\/bot)[\w:/-]+/g,
];
/** `name = "value"`, `"name": "value"` and `["name"] === 'value'`, in code and in JSON. */
const QUOTED =
  /(?<![\w-])([\w-]+)(["'`]?\]?\s{0,8}(?::|!?={1,3})\s{0,8})(["'`])((?:\\.|(?!\3)[^\\\n]){1,8192})\3/g;
/** `name=value` in a URL, a command or a connection string, and `Header-Name: value`. */
const BARE = /(?<![\w-])([\w-]+)(=|: ?)([^\s&;?"'`=/][^\s&;?"'`]*)/g;

export function maskSecrets(value: unknown, known: readonly string[] = []): unknown {
  if (typeof value === "string") {
    return maskText(known.reduce((text, secret) => text.replaceAll(secret, MASK), value));
  }
  if (Array.isArray(value)) return value.map((item) => maskSecrets(item, known));
  if (!isJsonObject(value)) return value;
  return mapValues(value, (item, key) => {
    const names = [
      key,
      ...Object.hasOwn(NAMED_BY, key) ? NAMED_BY[key]!.map((other) => value[other]) : [],
    ];
    // `key` alone is a setting of several stock nodes, and no secret there.
    const isSecret = names.some((name) =>
      typeof name === "string" && name !== "key" && isSecretName(name)
    );
    return isSecret ? maskAll(item) : maskSecrets(item, known);
  });
}

function isSecretName(name: string): boolean {
  const words = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^a-z]+/).filter(
    Boolean,
  );
  if (words.at(-1) === "type") return false;
  return words.at(-1) === "key" || words.some((word) => SECRET_WORDS.has(word)) ||
    SECRET_PARTS.test(words.join(""));
}

/** That a field is empty, or which variable fills it, is worth knowing and gives nothing away. */
function isPlaceholder(text: string): boolean {
  return /^(\$\{\w+\}|\{\{\{?[\w.]+\}\}\}?)?$/.test(text);
}

function maskAll(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(maskAll);
  if (isJsonObject(value)) return mapValues(value, maskAll);
  return typeof value === "number" || (typeof value === "string" && !isPlaceholder(value))
    ? MASK
    : value;
}

function maskText(text: string): string {
  return maskQuoted(
    SECRET_SHAPES.reduce((masked, shape) => masked.replace(shape, `$1${MASK}`), text),
  )
    .replace(BARE, (whole: string, name: string, sign: string, value: string) => {
      // In code, `token: msg.token` is no secret, so only the name of a header counts before a
      // colon.
      const isSetting = sign === "=" || name.includes("-");
      return isSetting && isSecretName(name) && !isPlaceholder(value) ? name + sign + MASK : whole;
    });
}

function maskQuoted(text: string): string {
  return text.replace(
    QUOTED,
    (_: string, name: string, sign: string, quote: string, value: string) => {
      return name + sign + quote +
        (isSecretName(name) && !isPlaceholder(value) ? MASK : maskQuoted(value)) + quote;
    },
  );
}
