/** The end of a text, in at most so many bytes of whole characters. */
export function lastBytes(text: string, limit: number): string {
  return Buffer.from(text)
    .subarray(-limit)
    .toString()
    .replace(/^\uFFFD+/, '');
}
