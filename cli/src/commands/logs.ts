import { setTimeout as sleep } from 'node:timers/promises';
import { type GlobalFlags, outputOf } from '../base/flags.ts';
import { moverPods } from '../cluster/pods.ts';
import { requireObject } from '../cluster/read.ts';
import { explain, isFinished, recordedFailure } from '../cluster/work.ts';
import { print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { logLines, POLL_MS } from './wait.ts';

interface LogFlags extends GlobalFlags {
  follow?: boolean;
  tail?: number;
  previous?: boolean;
}

export async function logs({ cluster, flags, args: [word, name = ''], io }: Invocation<LogFlags>): Promise<void> {
  outputOf(flags, ['text']);
  for (let looks = 0; ; looks += 1) {
    const work = await requireObject(cluster, word === 'snapshot' ? 'Snapshot' : 'Restore', name);
    // A mover's container never restarts: each attempt is a pod of its own.
    const pod = (await moverPods(cluster, work)).at(flags.previous ? -2 : -1);
    if (pod) {
      const query = { follow: flags.follow, tailLines: flags.tail };
      for await (const line of logLines(cluster, pod, query)) print(io.stdout, line);
      return;
    }
    if (flags.previous) throw new Error(`No pod of an earlier attempt of ${word} ${name} is left.`);
    if (isFinished(work)) {
      const lines = recordedFailure(work);
      print(io.stderr, `note: ${word} ${name} has no pod any more. This is what its status kept.`);
      print(
        io.stdout,
        ...(lines.length > 0 ? lines : [explain(work)]).slice(Math.max(0, lines.length - (flags.tail ?? lines.length))),
      );
      return;
    }
    const waiting = `${word} ${name} has no running pod yet (${explain(work)})`;
    if (!flags.follow) throw new Error(`${waiting}. Pass -f to wait for one.`);
    if (looks === 0) print(io.stderr, `note: ${waiting}`);
    await sleep(POLL_MS);
  }
}
