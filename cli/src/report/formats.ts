import type { Io } from '../base/io.ts';
import { inert, type Paint, painterFor } from './print.ts';

export const REPORT_FORMATS = ['text', 'json', 'github'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

export type Layer = 'schema' | 'rules' | 'provider';

/** A finding as `-o json` prints it. */
export interface Reported {
  severity: 'error' | 'warning';
  layer: Layer;
  code: string;
  field: string;
  message: string;
  file: string;
  line: number;
  column: number;
  kind: string | null;
  namespace: string | null;
  name: string | null;
}

export interface Located {
  finding: Reported;
  isFile: boolean;
  /** The line of source, unless it may be part of a Secret. */
  excerpt: string | undefined;
}

export interface Report {
  valid: boolean;
  findings: Located[];
  /** Hints at misspelled codes of --ignore. */
  slips: string[];
  /** How many objects of ours were checked, and how many of other kinds were passed over. */
  checked: number;
  others: number;
  /** The placeholders that have no value. */
  unknown: string[];
  /** With --gitops: the clusters that were built, and the places that lead out of sight. */
  clusters?: string[];
  notFollowed?: string[];
}

const EXCERPT_WIDTH = 120;

export function printReport(io: Io, to: 'stdout' | 'stderr', report: Report, format: ReportFormat = 'text'): void {
  io[to].write(formatReport(report, format, painterFor(io[to], io.env)));
}

function formatReport(report: Report, format: ReportFormat, paint: Paint): string {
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

function summary({ findings, slips, checked, others, unknown, clusters = [], notFollowed = [] }: Report): string {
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
  const notes = [...notFollowed.map((each) => `Not followed: ${each}.`), ...slips].map((note) => `\n${inert(note)}`);
  return `${count(checked, 'Kopiur object')} checked${where}${passedOver}: ${count(errors, 'error')}, ${count(findings.length - errors, 'warning')}.${unchecked}${notes.join('')}`;
}
