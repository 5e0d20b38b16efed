/** Input past one of these is refused. docs/validate.md states them. */
export const LIMITS = {
  /** Of one file, of stdin, or of what a program prints. */
  bytes: 128 * 1024 * 1024,
  /** Of one YAML document. A List counts as one. */
  documentCharacters: 32 * 1024 * 1024,
  /** Lists and maps within each other; also placeholders within each other, and `valueFrom` chains. */
  depth: 100,
  /** How many values the aliases of one document may add to it, and how many characters of text. */
  aliasedValues: 100_000,
  aliasedCharacters: 8 * 1024 * 1024,
} as const;

export function mebibytes(bytes: number): string {
  return `${bytes / 1024 / 1024} MiB`;
}
