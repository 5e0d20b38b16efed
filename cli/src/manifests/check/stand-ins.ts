// A field whose placeholder has no value is checked with stand-ins, so that the rest of its object can be.

import type { Shape } from '@kopiur/shared/api/shape';
import { remember } from '@kopiur/shared/remember';
import { type Manifest, shapeOfManifest, type UnknownField } from '../input/manifest.ts';
import { setAt, shapeAt, valueAt } from '../input/steps.ts';

/** Each trial uses other values. A finding that does not come up in all of them depends on the value. */
type Trial = 0 | 1 | 2;

const TOKEN = /zq(\d+)x\dqz/g;

/** Whether a name holds a stand-in, and so could be any name. */
export function isVague(text: unknown): boolean {
  return typeof text === 'string' && text.includes('zq') && text.search(TOKEN) >= 0;
}

export class StandIns {
  readonly #placeholders: string[] = [];
  readonly #numbers = new Map<string, number>();

  /** The manifest's value with a plausible one in each unknown field. */
  fill(manifest: Manifest, trial: Trial): Record<string, unknown> {
    if (manifest.unknown.length === 0) return manifest.value;
    const filled = structuredClone(manifest.value);
    for (const field of manifest.unknown.filter(({ inKey }) => !inKey)) {
      const text = this.#withTokens(valueAt(manifest.value, field.steps), field, trial);
      const shape = shapeAt(shapeOfManifest(manifest), field.steps);
      setAt(filled, field.steps, shape ? sample(shape, String(field.steps.at(-1)), text, trial) : text);
    }
    return filled;
  }

  /** Text with the placeholders back in place of their tokens. */
  restore(text: string): string {
    return text.replace(TOKEN, (token, number) => this.#placeholders[Number(number)] ?? token);
  }

  /** One placeholder gets one token in every object, so that `${APP}` refers to `${APP}`. */
  #withTokens(written: unknown, { placeholders }: UnknownField, trial: Trial): string {
    if (typeof written !== 'string' || placeholders.length === 0) return this.#token('(unresolved)', trial);
    return [...new Set(placeholders)].reduce((text, each) => text.replaceAll(each, this.#token(each, trial)), written);
  }

  #token(placeholder: string, trial: Trial): string {
    const number = remember(this.#numbers, placeholder, () => this.#placeholders.push(placeholder) - 1);
    return `zq${number}x${trial}qz`;
  }
}

function sample(shape: Shape, key: string, text: string, trial: Trial): unknown {
  const { type, options, fields, item, exactlyOne } = shape;
  if (options) return options[trial % options.length];
  if (fields) {
    const needed = [...fields].filter(([name, field]) => !field.optional || name === exactlyOne?.[0]);
    return Object.fromEntries(needed.map(([name, field]) => [name, sample(field, name, text, trial)]));
  }
  if (type === 'array' && item) return trial === 1 ? [] : [sample(item, key, text, trial)];
  if (type === 'record') return {};
  if (type === 'boolean') return trial === 1;
  if (type === 'number') return trial + 1;
  // A request or a limit.
  if (type === 'custom') return ['1Gi', '1Ei', '1m'][trial];
  return sampleText(key, text);
}

/** A stand-in that broke its field's grammar would end the admission before the rules that look up other objects. */
function sampleText(key: string, text: string): string {
  if (key === 'cron') return '0 3 * * *';
  if (key === 'timezone') return 'UTC';
  if (key === 'asOf') return '2000-01-01T00:00:00Z';
  if (/^(jitter|period)$|(timeout|interval|duration|frequency)$/i.test(key)) return '24h';
  if (/^(capacity|size)$/.test(key)) return '1Gi';
  if (/^(username|hostname)Expr$/.test(key)) return /['"]/.test(text) ? text : "namespace + '-' + policyName";
  if (/expr$/i.test(key)) return 'true';
  return /^path$|^sourcePath/.test(key) && !text.startsWith('/') ? `/${text}` : text;
}
