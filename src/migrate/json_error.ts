/** Says where and why a text is not JSON, without quoting it. */
import { printParseErrorCode, visit } from "jsonc-parser";

/** Such as ` (line 3 column 9: comma expected)`. Empty if the text nests too deep to tell. */
export function describeJsonError(text: string): string {
  let description = "";
  try {
    visit(text, {
      onError(code, _offset, _length, line, column): void {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&").toLowerCase();
        description ||= ` (line ${line + 1} column ${column + 1}: ${cause})`;
      },
    }, { disallowComments: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return description;
}
