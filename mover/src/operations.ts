import type { Operation, Order, SuccessOf } from '@kopiur/shared/mover/protocol';
import { backup } from './backup.ts';
import { bootstrap } from './bootstrap.ts';
import type { Context } from './context.ts';
import { deleteSnapshots } from './delete.ts';
import { maintain } from './maintain.ts';
import { pin } from './pin.ts';
import { resolve } from './resolve.ts';
import { restore } from './restore.ts';
import { serve } from './serve.ts';
import { session } from './session.ts';
import { verify } from './verify.ts';

/** Carries an order out, or throws a MoverError. What a backup does not need is loaded on demand. */
export async function carryOut(order: Order, context: Context): Promise<SuccessOf<Operation>> {
  switch (order.op) {
    case 'bootstrap':
      return bootstrap(order, context);
    case 'backup':
      return backup(order, context);
    case 'restore':
      return restore(order, context);
    case 'resolve':
      return resolve(order, context);
    case 'delete':
      return deleteSnapshots(order, context);
    case 'pin':
      return pin(order, context);
    case 'maintain':
      return maintain(order, context);
    case 'verify':
      return verify(order, context);
    case 'serve':
      return serve(order, context);
    case 'session':
      return session(order, context);
    case 'sync':
      return (await import('./sync.ts')).sync(order, context);
    case 'migrate':
      return (await import('./migrate.ts')).migrate(order, context);
    case 'seed':
      return (await import('./seed.ts')).seed(order, context);
    case 'execHook':
      return (await import('./exec-hook.ts')).execHook(order, context);
    case 'httpHook':
      return (await import('./http-hook.ts')).httpHook(order, context);
  }
}
