// From text to manifests.

import { error, type Finding, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { isRecord } from '@kopiur/shared/record';
import { API_VERSION, GROUP } from '@kopiur/shared/resources';
import { type Document, splitDocuments } from './documents.ts';
import type { Variables } from './envsubst.ts';
import type { Manifest } from './manifest.ts';
import { outlineOf } from './outline.ts';
import { substitutePlaceholders } from './placeholders.ts';
import { type Problem, problemsIn } from './problem.ts';
import { type Source, TOO_LARGE } from './sources.ts';
import type { Step } from './steps.ts';
import { tryYaml, YamlError } from './yaml.ts';

export interface Loaded {
  files: string[];
  manifests: Manifest[];
  /** Documents that are not maps, such as a file of JSON patches. */
  strays: Document[];
  problems: Problem[];
}

const MAX_DUPLICATES = 100;

/** Without `variables`, placeholders stay as they are and count as ordinary text. */
export function loadManifests(sources: readonly Source[], variables?: Variables): Loaded {
  const loaded: Loaded = { files: sources.map(({ name }) => name), manifests: [], strays: [], problems: [] };
  for (const source of sources) {
    if (source.text === undefined) {
      report(loaded, { source, text: '', line: 1 }, error('input-limit', Path.root, TOO_LARGE), 0);
    } else {
      for (const document of splitDocuments(source, source.text)) loadDocument(loaded, document, variables);
    }
  }
  return loaded;
}

function report(loaded: Loaded, document: Document, finding: Finding, offset: number, manifest?: Manifest): void {
  loaded.problems.push({ ...finding, layer: 'schema', document, offset, manifest });
}

function loadDocument(loaded: Loaded, document: Document, variables: Variables | undefined): void {
  const read = tryYaml(document.text);
  if (read instanceof YamlError) {
    report(loaded, document, error(read.code, Path.root, read.message), read.offset);
    return;
  }
  const joint = read.hasDuplicates ? startOfSecondObject(document) : undefined;
  if (joint !== undefined) {
    report(loaded, document, error('yaml-missing-separator', Path.root, NO_SEPARATOR), joint);
    return;
  }
  const manifests = manifestsIn(loaded, document, read.value, []);
  if (read.hasDuplicates) {
    const message = 'is set twice. kubectl silently keeps the last one, and kustomize refuses the file. Remove one.';
    const only = manifests[0]?.base.length === 0 ? manifests[0] : undefined;
    for (const { at, offset } of outlineOf(document).duplicates().slice(0, MAX_DUPLICATES)) {
      report(loaded, document, warning('yaml-duplicate-key', at, message), offset, only);
    }
  }
  const substitutes = variables && document.text.includes('$');
  for (const manifest of manifests) {
    const findings = substitutes ? substitutePlaceholders(manifest, variables) : [];
    for (const problem of problemsIn(manifest, 'schema', findings)) loaded.problems.push(problem);
    loaded.manifests.push(manifest);
  }
}

const NO_SEPARATOR =
  'A second object starts here without a --- line, so kubectl would drop the first one and kustomize refuses the file. Put --- above this line.';

/** Two objects in one document have two kinds and two names. */
function startOfSecondObject(document: Document): number | undefined {
  const repeated = outlineOf(document)
    .duplicates()
    .filter(({ at }) => /^(apiVersion|kind|metadata)$/.test(String(at)));
  const has = (key: string): boolean => repeated.some(({ at }) => String(at) === key);
  return has('kind') && has('metadata') ? repeated[0]?.offset : undefined;
}

function manifestsIn(loaded: Loaded, document: Document, value: unknown, base: Step[]): Manifest[] {
  if (value === null) return [];
  if (!isRecord(value)) {
    const looksLikeOurs = [value]
      .flat()
      .some((item) => (isRecord(item) ? item.apiVersion === API_VERSION : String(item).includes(`${GROUP}/v`)));
    if (!looksLikeOurs) loaded.strays.push(document);
    else
      report(loaded, document, error('schema-type', Path.root, NOT_AN_OBJECT), outlineOf(document).place(base).value);
    return [];
  }
  const { apiVersion, kind, items } = value;
  // To kubectl, whatever has `items` is a list.
  if (typeof kind !== 'string' || !(Array.isArray(items) || items === null)) {
    return [{ document, base, value, unknown: [] }];
  }
  // The items of a typed list, such as a SecretList, may leave their type to it.
  const inherited = /^\w+List$/.test(kind) ? { apiVersion, kind: kind.slice(0, -'List'.length) } : {};
  return (items ?? []).flatMap((item, index) =>
    manifestsIn(loaded, document, isRecord(item) ? { ...inherited, ...item } : item, [...base, 'items', index]),
  );
}

const NOT_AN_OBJECT =
  'This is not a Kubernetes object, so kubectl refuses it. Write apiVersion, kind, metadata and spec as keys at the top, and put --- between objects.';
