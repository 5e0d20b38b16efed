import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { PINS, type StoredSnapshot } from '@kopiur/shared/mover/stored';
import type { Context } from '../kopia/context.ts';
import { openAndList, withKopia } from '../kopia/repository.ts';
import { findSnapshot, pickSnapshot } from '../kopia/snapshots.ts';

export function pin(order: OrderOf<'pin'>, context: Context): Promise<SuccessOf<'pin'>> {
  return withKopia(order.repository, context, async (kopia) => {
    const { snapshot } = pickSnapshot(await openAndList(kopia, order.snapshot.identity), order.snapshot);
    const changes = pinChanges(order, snapshot);
    if (changes.length === 0) return { snapshot };
    const flags = changes.map(({ name, add }) => `--${add ? 'add' : 'remove'}=${name}`);
    await kopia.run({ args: ['snapshot', 'pin', ...flags, '--', snapshot.id] });
    // That gave it a new id, which kopia does not print.
    return { snapshot: (await findSnapshot(kopia, snapshot)).snapshot };
  });
}

function pinChanges(order: OrderOf<'pin'>, { pins = [] }: StoredSnapshot): { name: string; add: boolean }[] {
  const wanted = [
    { name: PINS.pin, add: order.pin },
    { name: PINS.deletionPolicy, add: order.keep },
  ];
  return wanted.flatMap(({ name, add }) => (add === undefined || add === pins.includes(name) ? [] : [{ name, add }]));
}
