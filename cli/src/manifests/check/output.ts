// What stands between the input and a faithful copy of it, for the commands that print or apply one.

import { error, type Finding, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import type { Loaded } from '../input/load.ts';
import { type Manifest, textAt } from '../input/manifest.ts';
import { type Problem, problemsIn } from '../input/problem.ts';
import { pathOf, scalarsOf } from '../input/steps.ts';
import { asObject } from './outside.ts';

const LEFT_OUT = warning(
  'not-an-object',
  Path.root,
  'This has no apiVersion and kind, so it is no Kubernetes object and is left out.',
);

export function isObject(manifest: Manifest): boolean {
  return textAt(manifest, 'apiVersion') !== undefined && textAt(manifest, 'kind') !== undefined;
}

/** With no defaults. It gets a namespace only from `-n`. */
export function asRendered(manifest: Manifest, namespace: string | undefined): object {
  return namespace ? asObject(manifest.value, namespace, manifest) : manifest.value;
}

export function checkOutput({ manifests, strays }: Loaded, purpose: 'render' | 'apply'): Problem[] {
  return [
    ...strays.map((document): Problem => ({ ...LEFT_OUT, layer: 'schema', document })),
    ...manifests.flatMap((manifest) => problemsIn(manifest, 'schema', checkOne(manifest, purpose))),
  ];
}

function checkOne(manifest: Manifest, purpose: 'render' | 'apply'): Finding[] {
  if (!isObject(manifest)) {
    // Half a type is a mistake, not a file of another sort such as Helm values.
    const missing = ['apiVersion', 'kind'].filter((key) => !textAt(manifest, key));
    const meant = missing.length === 1 && manifest.value.metadata !== undefined;
    return meant
      ? missing.map((key) => error('schema-required', Path.root.key(key), 'is required. Add it.'))
      : [LEFT_OUT];
  }
  const inexact = [...scalarsOf(manifest.value)]
    .filter(([value]) => typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER))
    .map(([, steps]) =>
      error(
        'input-number',
        pathOf(steps),
        'is too large or not finite, so it cannot be passed on exactly. Quote it, or use kubectl for this object.',
      ),
    );
  const unset = manifest.unknown.filter(({ placeholders }) => placeholders.length > 0);
  const report = purpose === 'apply' ? error : warning;
  const effect = purpose === 'apply' ? 'cannot be applied' : 'is printed as it is';
  const message = `holds a placeholder without a value, and ${effect}. Pass --var or --vars-file; for plain text, double the $ or pass --no-substitute.`;
  return [...inexact, ...unset.map(({ steps }) => report('placeholder-unset', pathOf(steps), message))];
}
