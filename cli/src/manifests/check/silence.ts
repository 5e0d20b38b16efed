// Findings that the user has seen and accepts.

import type { Finding } from '@kopiur/shared/finding';
import { GROUP } from '@kopiur/shared/resources';
import { remember } from '../../base/values.ts';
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

/** An error stands if objects would be lost with it: in text that cannot be read, or on the way to a cluster. */
export function isSilenced(
  { code, severity }: Finding,
  document: Document,
  objects: readonly Manifest[],
  ignored: readonly string[] = [],
  purpose: Purpose,
): boolean {
  if (severity === 'error' && (purpose !== 'validate' || /^(yaml|input)-/.test(code))) return false;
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
