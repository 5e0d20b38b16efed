// Findings that the user has seen and accepts.

import { closest } from '@kopiur/shared/api/suggest';
import type { Finding } from '@kopiur/shared/finding';
import { remember } from '@kopiur/shared/remember';
import { GROUP } from '@kopiur/shared/resources';
import type { Document } from '../input/documents.ts';
import { type Manifest, textAt } from '../input/manifest.ts';

export type Purpose = 'validate' | 'render' | 'apply';

const ANNOTATION = `${GROUP}/ignore`;
const COMMENT = /(?:^|\s)#[ \t]*kopiur-ignore:(.*)/g;

const commented = new WeakMap<Document, string[]>();

function codesIn(text = ''): string[] {
  return text.split(/[\s,]+/);
}

function codesBeside(document: Document): string[] {
  return remember(commented, document, () => [...document.text.matchAll(COMMENT)].flatMap(([, list]) => codesIn(list)));
}

export function isUnreadable({ code }: Pick<Finding, 'code'>): boolean {
  return /^(yaml|input)-/.test(code);
}

/** About each ignored code that is spelled much like that of a finding which stands. */
export function slipsIn(ignored: readonly string[], standing: readonly Finding[]): string[] {
  const codes = new Set(standing.map(({ code }) => code));
  return ignored.flatMap((code) => {
    const meant = closest(code, codes);
    return meant && meant !== code ? `--ignore ${code} does not cover ${meant}. Did you mean that code?` : [];
  });
}

/** An error stands if objects would be lost with it: in text that cannot be read, or on the way to a cluster. */
export function isSilenced(
  { code, severity }: Finding,
  document: Document,
  objects: readonly Manifest[],
  ignored: readonly string[] = [],
  purpose: Purpose,
): boolean {
  if (severity === 'error' && (purpose !== 'validate' || isUnreadable({ code }))) return false;
  return (
    ignored.includes(code) ||
    codesBeside(document).includes(code) ||
    objects.some(
      (each) =>
        codesBeside(each.document).includes(code) ||
        codesIn(textAt(each, 'metadata', 'annotations', ANNOTATION)).includes(code),
    )
  );
}
