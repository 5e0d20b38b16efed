import type { Operation, Order, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Context } from './kopia/context.ts';
import { backup } from './ops/backup.ts';
import { bootstrap } from './ops/bootstrap.ts';
import { deleteSnapshots } from './ops/delete.ts';
import { maintain } from './ops/maintain.ts';
import { pin } from './ops/pin.ts';
import { resolve } from './ops/resolve.ts';
import { restore } from './ops/restore.ts';
import { serve } from './ops/serve.ts';
import { session } from './ops/session.ts';
import { verify } from './ops/verify.ts';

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
    case 'password':
      return (await import('./ops/password.ts')).changePassword(order, context);
    case 'sync':
      return (await import('./ops/sync.ts')).sync(order, context);
    case 'migrate':
      return (await import('./ops/migrate.ts')).migrate(order, context);
    case 'seed':
      return (await import('./ops/seed.ts')).seed(order, context);
    case 'execHook':
      return (await import('./ops/exec-hook.ts')).execHook(order, context);
    case 'httpHook':
      return (await import('./ops/http-hook.ts')).httpHook(order, context);
    case 'relay':
      return (await import('./ops/relay.ts')).relay(order, context);
    case 'notify':
      return (await import('./ops/notify.ts')).notify(order, context);
  }
}
