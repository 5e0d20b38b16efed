import type { Finding } from '@kopiur/shared/finding';
import type { Layer } from '../../report/formats.ts';
import type { Document } from './documents.ts';
import type { Manifest } from './manifest.ts';

/** A finding, and the input that it is about. */
export interface Problem extends Finding {
  layer: Layer;
  document: Document;
  manifest?: Manifest | undefined;
  /** Where in the document's text, if `field` does not tell. */
  offset?: number | undefined;
}

export function problemsIn(manifest: Manifest, layer: Layer, findings: readonly Finding[]): Problem[] {
  return findings.map((finding) => ({ ...finding, layer, document: manifest.document, manifest }));
}
