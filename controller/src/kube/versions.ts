import { groupOf, type Resource, type ResourceKind, resources } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { hasStatus } from './api.ts';
import type { Access, Transport } from './transport.ts';

const ApiGroup = v.object({ versions: v.array(v.object({ groupVersion: v.string() })) });

/** Gives the apiVersion to use for a kind. The cluster is asked only about one that has several, and only once. */
export function servedVersions(transport: Transport<Access>): (kind: ResourceKind) => Promise<string> {
  const known = new Map<string, string[]>();

  async function ask(group: string): Promise<string[]> {
    try {
      const { versions } = v.parse(ApiGroup, await transport.json({ path: `/apis/${group}` }));
      return versions.map(({ groupVersion }) => groupVersion);
    } catch (error) {
      if (hasStatus(error, 404)) return [];
      throw error;
    }
  }

  return async (kind) => {
    const { apiVersion, prefer }: Resource = resources[kind];
    if (!prefer) return apiVersion;
    const group = groupOf(apiVersion);
    const served = known.get(group) ?? (await ask(group));
    known.set(group, served);
    return prefer.find((each) => served.includes(each)) ?? apiVersion;
  };
}
