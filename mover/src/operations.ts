import type { Operation, Order, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Context } from './kopia/context.ts';
import { backup } from './ops/backup.ts';

/** Carries an order out, or throws a MoverError. What a backup does not need is loaded on demand. */
export async function carryOut(order: Order, context: Context): Promise<SuccessOf<Operation>> {
  switch (order.op) {
    case 'bootstrap':
      return (await import('./ops/bootstrap.ts')).bootstrap(order, context);
    case 'backup':
      return backup(order, context);
    case 'restore':
      return (await import('./ops/restore.ts')).restore(order, context);
    case 'resolve':
      return (await import('./ops/resolve.ts')).resolve(order, context);
    case 'delete':
      return (await import('./ops/delete.ts')).deleteSnapshots(order, context);
    case 'pin':
      return (await import('./ops/pin.ts')).pin(order, context);
    case 'maintain':
      return (await import('./ops/maintain.ts')).maintain(order, context);
    case 'verify':
      return (await import('./ops/verify.ts')).verify(order, context);
    case 'serve':
      return (await import('./ops/serve.ts')).serve(order, context);
    case 'session':
      return (await import('./ops/session.ts')).session(order, context);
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
