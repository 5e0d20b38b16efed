/** The start of a text, in at most so many bytes of whole characters. */
export function firstBytes(text: string, limit: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(limit)).read);
}

/** The end of a text, in at most so many bytes of whole characters. */
export function lastBytes(text: string, limit: number): string {
  return Buffer.from(text)
    .subarray(-limit)
    .toString()
    .replace(/^\uFFFD+/, '');
}
