import { KOPIUR_KINDS, type KopiurKind } from '@kopiur/shared/api';
import { REVISION_ANNOTATION, SCHEMA_REVISION } from '@kopiur/shared/api/revision';
import { GROUP, resources } from '@kopiur/shared/resources';
import pMap from 'p-map';
import { type Api, hasStatus, READS_AT_ONCE } from '../kube/api.ts';
import type { Settings } from '../settings.ts';

/** The CRDs that are missing, or older than this release's, or the Rust operator's. */
export async function outdatedCrds(api: Api): Promise<string[]> {
  const check = async (kind: KopiurKind): Promise<string[]> => {
    const name = `${resources[kind].plural}.${GROUP}`;
    const crd = await api.get({ kind: 'CustomResourceDefinition', name }, { metadataOnly: true });
    return Number(crd?.metadata.annotations?.[REVISION_ANNOTATION]) >= SCHEMA_REVISION ? [] : [name];
  };
  const outdated = await pMap(KOPIUR_KINDS, check, { concurrency: READS_AT_ONCE });
  return outdated.flat();
}

/** An old CRD drops the fields that it does not know, and with them the record of what a pass has done. */
export async function requireCurrentCrds(api: Api, { scope }: Settings): Promise<void> {
  const outdated = await outdatedCrds(api).catch((error: unknown) => {
    // A namespaced install has only a Role, which cannot cover CRDs.
    if (scope === 'namespaced' && hasStatus(error, 403)) return [];
    throw error;
  });
  if (outdated.length === 0) return;
  throw new Error(
    `Nothing was written, because these CRDs are missing or outdated: ${outdated.join(', ')}. ` +
      "Upgrade the chart, or apply this release's: kubectl apply --server-side --force-conflicts -f crds.yaml",
  );
}
