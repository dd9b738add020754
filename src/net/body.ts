/** Thrown when a body passes its limit. */
export class TooLargeError extends Error {
  constructor(readonly maxBytes: number) {
    super(`the body is larger than ${maxBytes} bytes`);
  }
}

/**
 * Reads a body as text, counting bytes as they arrive, because the declared length may be missing.
 */
export async function readText(
  body: ReadableStream<Uint8Array> | null,
  maxBytes: number,
  onBytes?: (count: number) => void,
): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new TooLargeError(maxBytes);
    onBytes?.(chunk.length);
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}
