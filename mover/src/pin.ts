import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Context } from './context.ts';
import { withRepository } from './kopia/repository.ts';
import { findSnapshot } from './kopia/snapshots.ts';
import { PIN } from './kopia/tags.ts';

export function pin(order: OrderOf<'pin'>, context: Context): Promise<SuccessOf<'pin'>> {
  return withRepository(order.repository, context, async (kopia) => {
    const { snapshot } = await findSnapshot(kopia, order.snapshot);
    if (snapshot.pinned === order.pin) return { snapshot };
    await kopia.run({ args: ['snapshot', 'pin', `--${order.pin ? 'add' : 'remove'}=${PIN}`, '--', snapshot.id] });
    // That gave it a new id, which kopia does not print.
    return { snapshot: (await findSnapshot(kopia, snapshot)).snapshot };
  });
}
