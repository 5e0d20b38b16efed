import { quote } from '@kopiur/shared/finding';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Answer, Question } from '@kopiur/shared/mover/resolve';
import type { Context } from './context.ts';
import { belongsTo, instant, type Manifest, newestFirst } from './kopia/manifest.ts';
import { withRepository } from './kopia/repository.ts';
import { listAllManifests } from './kopia/snapshots.ts';

export function resolve(order: OrderOf<'resolve'>, context: Context): Promise<SuccessOf<'resolve'>> {
  return withRepository(order.repository, context, async (kopia) => {
    const manifests = await listAllManifests(kopia);
    return { answers: order.questions.map((question) => answer(manifests, question)) };
  });
}

export function answer(manifests: readonly Manifest[], { key, identity, id, asOf, offset = 0 }: Question): Answer {
  const limit = asOf === undefined ? undefined : instant(asOf);
  if (asOf !== undefined && limit === undefined) {
    return { key, outcome: 'error', message: `asOf is ${quote(asOf)}. Give a time such as 2026-01-31T02:00:00Z.` };
  }
  const history = manifests.filter((manifest) => belongsTo(manifest, identity));
  const chosen =
    id === undefined
      ? history
          .filter(({ usable, ended }) => usable && (limit === undefined || ended <= limit))
          .sort(newestFirst)
          .at(Math.max(0, offset))
      : history.find(({ snapshot }) => snapshot.id === id);
  if (!chosen) return { key, outcome: 'none' };
  if (chosen.usable) return { key, outcome: 'found', snapshot: chosen.snapshot };
  return { key, outcome: 'error', message: `Snapshot ${id} was left by a failed or cancelled backup. Choose another.` };
}
