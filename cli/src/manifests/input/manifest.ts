import { isKopiurKind } from '@kopiur/shared/api';
import { manifestShape } from '@kopiur/shared/api/parse';
import type { Shape } from '@kopiur/shared/api/shape';
import { isResourceKind, resources } from '@kopiur/shared/resources';
import type { Document } from './documents.ts';
import { outlineOf } from './outline.ts';
import { type Step, valueAt } from './steps.ts';

/** One object of the input, of any kind. */
export interface Manifest {
  document: Document;
  /** Where it stands in the document: nowhere further, or in a List's `items`. */
  base: Step[];
  /** As written, and later with its placeholders and `valueFrom` fields resolved. */
  value: Record<string, unknown>;
  unknown: UnknownField[];
}

/** A field whose value cannot be known here. */
export interface UnknownField {
  steps: Step[];
  /** Those in its text that have no value. Empty if the field could not be resolved, which has been reported. */
  placeholders: string[];
  /** They are in the key, not in the value. */
  inKey?: boolean;
}

const OTHER_CLUSTER_KINDS =
  /^(Cluster.+|.+Class|.*WebhookConfiguration|.+AdmissionPolicy(Binding)?|APIService|CSIDriver|Node)$/;

export function textAt({ value }: Manifest, ...steps: Step[]): string | undefined {
  const found = valueAt(value, steps);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

/** Whether it means to be one of ours, even with a slip in its apiVersion. Other operators have a `Restore` too. */
export function isOurs({ value: { apiVersion, kind } }: Manifest): boolean {
  if (typeof apiVersion !== 'string') return isKopiurKind(kind);
  return /kopiur/i.test(apiVersion) || (isKopiurKind(kind) && /^v\w*$|^$|home-operations/.test(apiVersion));
}

/** Without a cluster to ask, a kind that is not known here is taken to be namespaced, as kustomize takes it. */
export function isNamespaced(kind: string): boolean {
  return isResourceKind(kind) ? resources[kind].namespaced : !OTHER_CLUSTER_KINDS.test(kind);
}

export function namespaceOf(manifest: Manifest, fallback: string): string | undefined {
  if (!isNamespaced(textAt(manifest, 'kind') ?? '')) return undefined;
  return textAt(manifest, 'metadata', 'namespace') ?? fallback;
}

export function shapeOfManifest(manifest: Manifest): Shape | undefined {
  const { kind } = manifest.value;
  return isKopiurKind(kind) && isOurs(manifest) ? manifestShape(kind) : undefined;
}

export function isQuoted({ document, base }: Manifest, steps: readonly Step[]): boolean {
  const first = document.text[outlineOf(document).place([...base, ...steps]).value];
  return first === '"' || first === "'";
}
