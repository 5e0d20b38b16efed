import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { redactor } from '../base/redact.ts';
import { hookOutput, runHook } from '../exec/hook.ts';
import { PodExec } from '../exec/pod-exec.ts';
import type { Context } from '../kopia/context.ts';

/** Only a status of Success passes. A connection that merely closes says nothing about the command. */
export function execHook(order: OrderOf<'execHook'>, context: Context): Promise<SuccessOf<'execHook'>> {
  const subject = `The command in container ${order.container} of pod ${order.pod}`;
  return runHook({ order, stop: context.signal, subject, redact: redactor([]) }, async (signal) => {
    const exec = await PodExec.start({ ...order, joinOutput: true }, context.env, signal);
    signal.addEventListener('abort', () => exec.close());
    const { status, message = 'the connection closed before the command ended' } = await exec.ended;
    if (status !== 'Success') throw new Error(message + hookOutput(exec.printed));
  });
}
