// The values that addresses and bodies hold.
import { KOPIUR_KINDS, type KopiurKind } from '@kopiur/shared/api';
import * as v from 'valibot';
import { NAMESPACE_NAME } from '../../base/flags.ts';

export const Namespace = v.pipe(v.string(), v.regex(NAMESPACE_NAME, 'must be the name of a namespace'));
/** It may become part of a label selector. */
export const Name = v.pipe(
  v.string(),
  v.regex(/^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/, 'must be the name of an object'),
);

export function wholeNumber(min: number, max: number, fallback: number) {
  return v.optional(
    v.pipe(v.string(), v.digits('must be a whole number'), v.transform(Number), v.minValue(min), v.maxValue(max)),
    `${fallback}`,
  );
}

export const Offset = wholeNumber(0, Number.MAX_SAFE_INTEGER, 0);

export interface Target {
  kind: KopiurKind;
  namespace?: string | undefined;
  name: string;
}

/** `Kind/namespace/name`. A ClusterRepository's namespace is left out, or empty. The kind may be in any case. */
export const Target = v.pipe(
  v.string(),
  v.transform((text): unknown => {
    const [word = '', ...rest] = text.split('/');
    const kind = KOPIUR_KINDS.find((each) => each.toLowerCase() === word.replaceAll('-', '').toLowerCase());
    const name = rest.pop();
    return { kind, name, namespace: kind === 'ClusterRepository' ? undefined : rest.join('/') };
  }),
  v.object({ kind: v.picklist(KOPIUR_KINDS), namespace: v.optional(Namespace), name: Name }),
);
