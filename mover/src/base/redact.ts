export type Redact = (text: string) => string;

/** Shorter values turn up in any text, and the gaps would give them away. */
const SHORTEST_SECRET = 4;
const SHORTEST_LINE = 12;
const SECRET_SETTING = /^\s*\w*(?:pass|secret|key|token|url)\w*\s*=\s*(.+)$/i;

/**
 * Blanks the given values in text that another program wrote. A file is also matched line by line, and by the values
 * of its `key = value` lines, since that is how programs quote one.
 */
export function redactor(secrets: readonly string[]): Redact {
  const needles = [...new Set(secrets.flatMap(spellings))]
    .filter((needle) => needle.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  return (text) =>
    needles
      .reduce((rest, needle) => rest.replaceAll(needle, '***'), text)
      // A SAS token comes back with its parameters in another order.
      .replace(/\b(sig|X-Amz-Signature|X-Amz-Security-Token)=[^&\s"]+/g, '$1=***');
}

function spellings(secret: string): string[] {
  const lines = secret.split('\n').map((line) => line.trim());
  return [
    secret.trim(),
    ...lines.filter((line) => line.length >= SHORTEST_LINE),
    ...lines.flatMap((line) => SECRET_SETTING.exec(line)?.[1] ?? []),
  ].flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]);
}
