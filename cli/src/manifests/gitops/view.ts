// One cluster as the checks see it.
import { isKopiurKind, type KopiurKind, type ObjectOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import type { GlobalFlags } from '../../base/flags.ts';
import { outsideOf } from '../check/outside.ts';
import { World } from '../check/world.ts';
import { isOurs } from '../input/manifest.ts';
import type { Cluster } from './clusters.ts';
import { Resource } from './resource.ts';

export interface Parsed<Kind extends KopiurKind> {
  object: ObjectOf<Kind>;
  resource: Resource;
}

export class View {
  readonly cluster: Cluster;
  readonly world: World;
  /** The operator's HelmRelease. */
  readonly release: Resource | undefined;
  /** Objects that several apps apply under one name. The first of each is the one that the world has. */
  readonly namesakes: Resource[][];

  constructor(cluster: Cluster, { namespace, operatorNamespace }: GlobalFlags) {
    this.cluster = cluster;
    this.release = cluster.resources.find(isOperator);
    const byName = groupBy(cluster.resources, (each) =>
      isBackupPart(each) && each.namespace && !each.at('metadata', 'name').isUnknown
        ? `${each.kind}/${each.namespace}/${each.name}`
        : undefined,
    );
    this.namesakes = [...byName.values()]
      .filter((group) => group.length > 1)
      .map((group) => group.toSorted((a, b) => Number(isNamedAfterApp(b)) - Number(isNamedAfterApp(a))));
    const surplus = new Set(this.namesakes.flatMap((group) => group.slice(1)));
    this.world = new World(
      cluster.resources.filter((each) => !surplus.has(each)),
      {
        outside: outsideOf(undefined, 'default'),
        namespace: namespace ?? 'default',
        namespaceIsAssumed: namespace === undefined,
        operatorNamespace:
          operatorNamespace ?? this.release?.at('spec', 'targetNamespace').text ?? this.release?.namespace,
        git: { isWhole: cluster.isWhole },
      },
    );
  }

  /** Those that fit their schema. */
  all<Kind extends KopiurKind>(kind: Kind): Parsed<Kind>[] {
    return this.world.inputsOf(kind).flatMap(({ object: written, manifest }) => {
      const object = this.world.parse(kind, written);
      return object && manifest instanceof Resource ? [{ object, resource: manifest }] : [];
    });
  }

  find(
    kind: KopiurKind | 'Namespace' | 'PersistentVolumeClaim',
    name: string,
    namespace?: string,
  ): Resource | undefined {
    const found = this.world.inputsNamed(kind, name, namespace).at(-1)?.manifest;
    return found instanceof Resource ? found : undefined;
  }

  get claims(): Resource[] {
    return this.world
      .inputsOf('PersistentVolumeClaim')
      .flatMap(({ manifest }) => (manifest instanceof Resource ? manifest : []));
  }

  /** What rests on something that git lacks is certain only if all of git was read. */
  get severity(): 'error' | 'warning' {
    return this.cluster.isWhole ? 'error' : 'warning';
  }
}

export function isBackupPart(resource: Resource): boolean {
  return (isKopiurKind(resource.kind) && isOurs(resource)) || resource.kind === 'PersistentVolumeClaim';
}

/** Whether the variable in its name fits its app's own name or folder. */
export function isNamedAfterApp(resource: Resource): boolean {
  const value = resource.at('metadata', 'name').variable?.value;
  const { app } = resource;
  return !value || !app || app.name.includes(value) || (app.at('spec', 'path').text ?? '').includes(value);
}

function isOperator(resource: Resource): boolean {
  const chart = resource.at('spec', 'chart', 'spec', 'chart').text ?? resource.at('spec', 'chartRef', 'name').text;
  return resource.kind === 'HelmRelease' && /(^|\/)kopiur(-ts|-operator)?$/.test(chart ?? '');
}
