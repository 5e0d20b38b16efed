import { escapeControls } from './log.ts';
import type { Path } from './path.ts';

/** One problem with one object. `code` is a rule id and `field` a JSON path such as `spec.sources[0].nfs.path`. */
export interface Finding {
  severity: 'error' | 'warning';
  code: string;
  field: string;
  /** What is wrong, why, and how to fix it. */
  message: string;
}

export function error(code: string, at: Path, message: string): Finding {
  return { severity: 'error', code, field: String(at), message };
}

export function warning(code: string, at: Path, message: string): Finding {
  return { severity: 'warning', code, field: String(at), message };
}

export function hasErrors(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === 'error');
}

/** Users' text for a message: quoted, escaped and cut short. */
export function quote(text: string): string {
  return escapeControls(JSON.stringify(text.length > 80 ? `${text.slice(0, 77)}...` : text));
}

/** Up to five names, and how many more there are. */
export function someOf(names: readonly string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}
