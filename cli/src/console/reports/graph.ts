// Where data flows: from policies into repositories, and on through replications.
import type { KopiurObject } from '@kopiur/controller/kube';
import type { RepositoryRef } from '@kopiur/shared/api';
import { backendName } from '@kopiur/shared/backend';
import { normalizeRef, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { nameOf } from '../../cluster/read.ts';
import type { Target } from '../request/fields.ts';
import type { Visit } from '../request/visit.ts';
import { LISTS, listKinds } from './lists.ts';
import { type State, stateOf } from './state.ts';

export interface Node {
  id: string;
  /** `Mirror` is storage that no object stands for. */
  kind: Target['kind'] | 'Mirror';
  namespace?: string | undefined;
  name: string;
  state?: State;
}

export interface Graph {
  nodes: Node[];
  edges: { from: string; to: string }[];
  gaps: string[];
}

export async function graphOf(visit: Visit): Promise<Graph> {
  const { objects, gaps } = await listKinds(visit, [...LISTS.policies, ...LISTS.repositories, ...LISTS.replications]);
  const nodeOf = (object: KopiurObject): [string, Node] => {
    const [id, { name, namespace }] = [nameOf(object), object.metadata];
    return [id, { id, kind: object.kind, name, namespace, state: stateOf(object) }];
  };
  const nodes = new Map(objects.map(nodeOf));
  const edges: Graph['edges'] = [];
  for (const object of objects) {
    const own = nameOf(object);
    const repository = (ref: RepositoryRef): string => {
      const whole = normalizeRef(ref, object.metadata.namespace);
      const id = repositoryKey(whole);
      if (!nodes.has(id)) nodes.set(id, { id, ...whole, state: { tone: 'unknown', word: 'Not seen' } });
      return id;
    };
    if (object.kind === 'SnapshotPolicy')
      edges.push(...policyRepositories(object).map((ref) => ({ from: own, to: repository(ref) })));
    if (object.kind === 'SnapshotReplication')
      edges.push(
        { from: repository(object.spec.sourceRef), to: own },
        { from: own, to: repository(object.spec.destinationRef) },
      );
    if (object.kind === 'RepositoryReplication') {
      const id = `${own}/mirror`;
      nodes.set(id, { id, kind: 'Mirror', name: backendName(object.spec.destination) });
      edges.push({ from: repository(object.spec.sourceRef), to: own }, { from: own, to: id });
    }
  }
  return { nodes: [...nodes.values()], edges, gaps };
}
