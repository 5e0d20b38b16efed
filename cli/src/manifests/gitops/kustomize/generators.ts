// `configMapGenerator` and `secretGenerator`. Names get no hash: what refers to them here does so without one.
import path from 'node:path';
import type { Build } from '../build.ts';
import { type Field, Resource } from '../resource.ts';

export function generate(kustomization: Field, resources: Resource[], folder: string, build: Build): Resource[] {
  const all = [...resources];
  for (const [list, kind, block] of [
    ['configMapGenerator', 'ConfigMap', 'data'],
    ['secretGenerator', 'Secret', 'stringData'],
  ] as const) {
    for (const entry of kustomization.at(list).items) {
      const [name, namespace, behavior] = ['name', 'namespace', 'behavior'].map((key) => entry.at(key).text);
      const extended = behavior === 'merge' || behavior === 'replace';
      const earlier = all.find((each) => extended && each.kind === kind && each.ids.some((id) => id.name === name));
      const made = earlier ?? new Resource(entry.origin, { apiVersion: 'v1', kind, metadata: { name, namespace } });
      if (!earlier) all.push(made);
      if (behavior === 'replace') made.write([block], {}, entry.origin);
      for (const [key, value, from] of dataOf(entry, folder, build)) made.write([block, key], value, from.origin);
      for (const options of [kustomization.at('generatorOptions'), entry.at('options')]) {
        addMetadata(made, 'labels', options.at('labels'));
        addMetadata(made, 'annotations', options.at('annotations'));
      }
    }
  }
  return all;
}

export function addMetadata(resource: Resource, block: 'labels' | 'annotations', pairs: Field): void {
  for (const [key, { value, origin }] of pairs.entries) resource.write(['metadata', block, key], value, origin);
}

function* dataOf(entry: Field, folder: string, build: Build): Generator<[string, string, Field]> {
  const textOf = (field: Field, name?: string): string => {
    const file = build.follow(field, folder, name);
    return (file && build.files.tree.kindOf(file) === 'file' && build.files.source(file).text) || '';
  };
  for (const field of entry.at('envs').items) {
    for (const [, key = '', value = ''] of textOf(field).matchAll(/^[ \t]*([^#=\s]+)=(.*)$/gm))
      yield [key, value, field];
  }
  for (const field of entry.at('literals').items) {
    const [, key, , value = ''] = /^([^=]+)=(["']?)(.*)\2$/s.exec(field.text ?? '') ?? [];
    if (key) yield [key, value, field];
  }
  for (const field of entry.at('files').items) {
    const [, key, name = ''] = /^(?:([^=]+)=)?(.*)$/s.exec(field.text ?? '') ?? [];
    yield [key ?? path.posix.basename(name), textOf(field, name), field];
  }
}
