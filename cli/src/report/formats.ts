import { styleText } from 'node:util';
import type { Located, Reported } from '../manifests/input/locate.ts';

export const REPORT_FORMATS = ['text', 'json', 'github'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export interface Report {
  valid: boolean;
  findings: Located[];
  /** How many objects of ours were checked, and how many of other kinds were passed over. */
  checked: number;
  others: number;
  /** The placeholders that have no value. */
  unknown: string[];
  /** With --gitops: the clusters that were built, and the places that lead out of sight. */
  clusters?: string[];
  notFollowed?: string[];
}

type Paint = (style: 'red' | 'yellow' | 'bold' | 'gray', text: string) => string;

const EXCERPT_WIDTH = 120;

export function formatReport(report: Report, format: ReportFormat, colour: boolean): string {
  const paint: Paint = (style, text) => (colour ? styleText(style, text, { validateStream: false }) : text);
  switch (format) {
    case 'text':
      return `${[...report.findings.map((each) => asText(each, paint)), summary(report)].join('\n\n')}\n`;
    case 'json': {
      const { valid, clusters, notFollowed } = report;
      const json = JSON.stringify(
        { valid, findings: report.findings.map(({ finding }) => finding), clusters, notFollowed },
        null,
        2,
      );
      return `${json.split('\n').map(inert).join('\n')}\n`;
    }
    case 'github':
      return `${[...report.findings.map(asAnnotation), summary(report)].join('\n')}\n`;
  }
}

export function wantsColour(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return env.FORCE_COLOR !== '0';
  return stream.isTTY === true && env.TERM !== 'dumb';
}

/**
 * Users' text with JSON escapes for whatever could drive a terminal, reorder a line, or start a CI command:
 * runners act on `##[` anywhere in a line.
 */
export function inert(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function statement({ field, message }: Reported): string {
  return field ? `${field}: ${message}` : message;
}

function subjectOf({ kind, namespace, name }: Reported): string {
  return [kind, name && namespace ? `${namespace}/${name}` : name].filter(Boolean).join(' ');
}

function asText({ finding, excerpt }: Located, paint: Paint): string {
  const { severity, layer, code, file, line, column } = finding;
  const tone = severity === 'error' ? 'red' : 'yellow';
  // A line that starts with :: is a command to GitHub's runner.
  const place = `${/^\s*::/.test(file) ? './' : ''}${inert(file)}:${line}:${column}:`;
  const gutter = (label: string): string => paint('gray', `  ${label.padStart(String(line).length)} |`);
  const lines = [`${paint('bold', place)} ${paint(tone, `${severity}:`)} ${inert(statement(finding))}`];
  if (excerpt) {
    const from = excerpt.length > EXCERPT_WIDTH ? Math.max(0, column - EXCERPT_WIDTH / 2) : 0;
    const shown = (end: number): string => inert(excerpt.slice(from, end).replaceAll('\t', ' '));
    lines.push(`${gutter(String(line))} ${shown(from + EXCERPT_WIDTH)}`);
    lines.push(`${gutter('')} ${' '.repeat(shown(column - 1).length)}${paint(tone, '^')}`);
  }
  lines.push(paint('gray', `  = ${inert([subjectOf(finding), `${layer} layer`, code].filter(Boolean).join(', '))}`));
  return lines.join('\n');
}

function asAnnotation({ finding, isFile }: Located): string {
  const { severity, layer, code, file, line, column } = finding;
  const data = (text: string): string => inert(text.replace(/[%\r\n]/g, encodeURIComponent));
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const title = property([subjectOf(finding), `${layer}/${code}`].filter(Boolean).join(' '));
  const place = isFile ? `file=${property(file)},line=${line},col=${column},` : '';
  return `::${severity} ${place}title=${title}::${data(`${isFile ? '' : `${file}:${line}:${column}: `}${statement(finding)}`)}`;
}

function summary({ findings, checked, others, unknown, clusters = [], notFollowed = [] }: Report): string {
  const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;
  const errors = findings.filter(({ finding }) => finding.severity === 'error').length;
  const passedOver = others > 0 ? ` (${others} of other kinds passed over)` : '';
  const shown = unknown.slice(0, 10).map((placeholder) => inert(placeholder.slice(0, 60)));
  const more = unknown.length > shown.length ? ' and more' : '';
  const unchecked =
    shown.length > 0
      ? `\nNot checked, for want of a value: ${shown.join(', ')}${more}. Pass --var or --vars-file.`
      : '';
  const where = clusters.length > 1 ? ` in ${clusters.length} clusters` : '';
  const skipped = notFollowed.map((each) => `\nNot followed: ${inert(each)}.`).join('');
  return `${count(checked, 'Kopiur object')} checked${where}${passedOver}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.${unchecked}${skipped}`;
}
