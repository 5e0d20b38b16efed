// Resolves `{value: …}` and `{valueFrom: …}` in string fields to the plain strings that the CRDs take.

import type { Reference } from '@kopiur/shared/api/build';
import type { Shape } from '@kopiur/shared/api/shape';
import { error, quote } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { pathSteps } from '@kopiur/shared/path';
import { isRecord } from '@kopiur/shared/record';
import * as v from 'valibot';
import { LIMITS } from '../input/limits.ts';
import { type Manifest, namespaceOf, shapeOfManifest } from '../input/manifest.ts';
import { type Problem, problemsIn } from '../input/problem.ts';
import {
  childrenOf,
  isCollection,
  pathOf,
  type Step,
  setAt,
  shapeAt,
  startsWith,
  takesText,
  valueAt,
} from '../input/steps.ts';
import { type Finder, manifestFinder, type Outside } from './outside.ts';

const filled = v.pipe(v.string(), v.nonEmpty());
const ValueFrom = v.strictObject({
  kind: v.nullish(filled),
  name: filled,
  namespace: v.nullish(filled),
  fieldPath: v.nullish(filled),
});

interface Field {
  manifest: Manifest;
  steps: Step[];
}

/** Text, or the placeholders for want of which there is none. */
interface Resolved {
  text?: string;
  placeholders: string[];
}

class Refusal extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** Resolves in place. A field that cannot be resolved is reported once, and is unknown to the checks that follow. */
export async function resolveValues(manifests: Manifest[], outside: Outside, namespace: string): Promise<Problem[]> {
  const resolver = new Resolver(manifestFinder(manifests, namespace), outside, namespace);
  for (const manifest of manifests) {
    const spec = shapeOfManifest(manifest)?.fields?.get('spec');
    if (!spec || !manifest.document.text.includes('value')) continue;
    for (const steps of [...indirectFields(spec, manifest.value.spec, ['spec'])]) {
      await resolver.settle({ manifest, steps }, []);
    }
  }
  return resolver.problems;
}

function isIndirect(shape: Shape | undefined, value: unknown): value is Record<string, unknown> {
  return takesText(shape) && isRecord(value) && ('value' in value || 'valueFrom' in value);
}

function* indirectFields(shape: Shape | undefined, value: unknown, steps: Step[]): Generator<Step[]> {
  if (isIndirect(shape, value)) return yield steps;
  if (!shape || !isCollection(value)) return;
  for (const [step, each] of childrenOf(value)) yield* indirectFields(shapeAt(shape, [step]), each, [...steps, step]);
}

class Resolver {
  readonly problems: Problem[] = [];
  readonly #findInput: Finder;
  readonly #outside: Outside;
  readonly #namespace: string;

  constructor(findInput: Finder, outside: Outside, namespace: string) {
    this.#findInput = findInput;
    this.#outside = outside;
    this.#namespace = namespace;
  }

  /** `chain` holds the fields that are waiting for this one. */
  async settle(field: Field, chain: Field[]): Promise<void> {
    const { manifest, steps } = field;
    const [shape, written] = [shapeAt(shapeOfManifest(manifest), steps), valueAt(manifest.value, steps)];
    if (!isIndirect(shape, written) || unknownAt(field)) return;
    const { text, placeholders } = await this.#resolve(field, written, shape?.reference, chain).catch((refusal) => {
      if (!(refusal instanceof Refusal)) throw refusal;
      this.problems.push(...problemsIn(manifest, 'rules', [error(refusal.code, pathOf(steps), refusal.message)]));
      return { text: undefined, placeholders: [] };
    });
    manifest.unknown = manifest.unknown.filter((unknown) => !startsWith(unknown.steps, steps));
    if (text !== undefined) setAt(manifest.value, steps, text);
    if (text === undefined || placeholders.length > 0) manifest.unknown.push({ steps, placeholders });
  }

  async #resolve(
    field: Field,
    written: Record<string, unknown>,
    declared: Reference | undefined,
    chain: Field[],
  ): Promise<Resolved> {
    const { manifest, steps } = field;
    const placeholders = manifest.unknown.flatMap((each) => (startsWith(each.steps, steps) ? each.placeholders : []));
    if (Object.keys(written).length > 1) {
      throw new Refusal('value-from-shape', 'must hold either value or valueFrom, and nothing else. Keep one key.');
    }
    if ('value' in written) return { text: asText(written.value, 'value'), placeholders };

    const { kind, name, namespace, fieldPath } = this.#addressOf(field, written.valueFrom, declared);
    const target = pathSteps(fieldPath);
    const subject = `${quote(fieldPath)} of ${kind} ${quote(name)}`;
    if (/^secret\.?$/i.test(kind) && !isPublicMetadata(target)) {
      const message =
        "would copy from a Secret into an object that is not secret. Only a Secret's name, namespace and labels can be read.";
      throw new Refusal('value-from-secret', message);
    }
    const input = this.#findInput(kind, name, namespace);
    if (placeholders.length > 0 && (!input || fieldPath.includes('${'))) return { placeholders };
    if (input) return this.#fromInput({ manifest: input, steps: target }, subject, [...chain, field]);
    return { text: asText(valueAt(await this.#fromOutside(kind, name, namespace), target), subject), placeholders: [] };
  }

  #addressOf(
    { manifest, steps }: Field,
    written: unknown,
    declared: Reference | undefined,
  ): Record<keyof v.InferOutput<typeof ValueFrom>, string> {
    const parsed = v.safeParse(ValueFrom, written);
    if (!parsed.success) {
      const key = v.getDotPath(parsed.issues[0]);
      const message = `valueFrom is wrong${key ? ` at ${quote(key)}` : ''}. Give it a name and, if needed, kind, namespace and fieldPath, all as strings.`;
      throw new Refusal('value-from-shape', message);
    }
    const sibling = (key: string): unknown =>
      steps.at(-1) === 'name' ? valueAt(manifest.value, [...steps.slice(0, -1), key]) : undefined;
    const kind = parsed.output.kind ?? (sibling('kind') === 'ClusterRepository' ? 'ClusterRepository' : declared?.kind);
    const fieldPath = parsed.output.fieldPath ?? declared?.fieldPath;
    if (!kind || !fieldPath) {
      throw new Refusal(
        'value-from-shape',
        'names no other object, so valueFrom has no defaults here. Set its kind and fieldPath.',
      );
    }
    const namespace = parsed.output.namespace ?? namespaceOf(manifest, this.#namespace) ?? this.#namespace;
    return { kind, name: parsed.output.name, namespace, fieldPath };
  }

  async #fromInput(target: Field, subject: string, chain: Field[]): Promise<Resolved> {
    const { manifest, steps } = target;
    if (chain.some((each) => each.manifest === manifest && String(each.steps) === String(steps))) {
      throw new Refusal(
        'value-from-cycle',
        `reads ${subject}, which depends on this field. Give one of them a plain value.`,
      );
    }
    if (chain.length > LIMITS.depth) {
      throw new Refusal(
        'input-limit',
        `is reached through more than ${LIMITS.depth} valueFrom steps. Shorten the chain.`,
      );
    }
    await this.settle(target, chain);
    const [value, unknown] = [valueAt(manifest.value, steps), unknownAt(target)];
    if (unknown) return typeof value === 'string' ? { text: value, placeholders: unknown } : { placeholders: unknown };
    if (value !== undefined) return { text: asText(value, subject), placeholders: [] };
    // What a controller fills in, such as a generated bucket name, is only in the cluster's copy.
    const address = [manifest.value.kind, valueAt(manifest.value, ['metadata', 'name'])].map(String);
    const stored = await this.#lookUp(address[0] ?? '', address[1] ?? '', namespaceOf(manifest, this.#namespace) ?? '');
    return { text: asText(valueAt(stored, steps), subject), placeholders: [] };
  }

  async #fromOutside(kind: string, name: string, namespace: string): Promise<unknown> {
    const found = await this.#lookUp(kind, name, namespace);
    if (found) return found;
    const where =
      this.#outside.extent === 'nothing'
        ? 'is not among the inputs. Add it, or pass --existing or --live.'
        : 'is neither among the inputs nor in the cluster. Create it, or correct the name.';
    throw new Refusal('value-from-missing', `reads ${kind} ${quote(name)} of namespace ${namespace}, which ${where}`);
  }

  #lookUp(kind: string, name: string, namespace: string): Promise<unknown> {
    return this.#outside.find(kind, name, namespace).catch((failure) => {
      throw new Refusal(
        'value-from-missing',
        `reads ${kind} ${quote(name)}, which cannot be read: ${messageOf(failure)}`,
      );
    });
  }
}

function unknownAt({ manifest, steps }: Field): string[] | undefined {
  return manifest.unknown.find((unknown) => !unknown.inKey && startsWith(steps, unknown.steps))?.placeholders;
}

/** Not annotations: kubectl keeps a copy of the data in one. */
function isPublicMetadata([top, key]: Step[]): boolean {
  return top === 'metadata' && (key === 'name' || key === 'namespace' || key === 'labels');
}

function asText(value: unknown, subject: string): string {
  if (typeof value === 'string') return value;
  if (value === undefined || value === null) {
    throw new Refusal('value-from-missing', `${subject} is not set. Set it, or read another field.`);
  }
  const found = Array.isArray(value) ? 'a list' : typeof value === 'object' ? 'an object' : `a ${typeof value}`;
  throw new Refusal(
    'value-from-type',
    `must be a string, but ${subject} is ${found}. Quote it, or read another field.`,
  );
}
