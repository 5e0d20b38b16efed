// The measures that the rules apply to users' text.

const encoder = new TextEncoder();

/** Limits are in UTF-8 bytes. */
export function byteLength(text: string): number {
  return /[\u0080-\uffff]/.test(text) ? encoder.encode(text).length : text.length;
}

export function isBlank(text: string | undefined): boolean {
  return text === undefined || text.trim() === '';
}

/** U+0000 to U+001F, and U+007F. */
export function hasAsciiControl(text: string): boolean {
  return /[^ -~\u0080-\uffff]/.test(text);
}

/** Relative, and with no part that is empty, `.` or `..`. */
export function isPlainPath(path: string): boolean {
  return !path.split('/').some((part) => ['', '.', '..'].includes(part));
}

/** The start of a text, in at most so many bytes of whole characters. */
export function firstBytes(text: string, limit: number): string {
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(limit)).read);
}
