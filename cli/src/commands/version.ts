import { containers } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import { type GlobalFlags, outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { withCluster } from '../cluster/connect.ts';
import { type CronJob, findController } from '../cluster/operator.ts';
import { print, printData } from '../report/print.ts';

interface Operator {
  /** The chart's, which the image need not share if the values name another. */
  version: string;
  namespace: string | undefined;
  image: string | undefined;
}

function operatorOf({ metadata, spec }: CronJob): Operator {
  const pod = spec?.jobTemplate.spec?.template.spec;
  return {
    version: metadata.labels?.['app.kubernetes.io/version'] ?? 'unknown',
    namespace: metadata.namespace,
    image: pod?.containers.find(({ name }) => name === containers.pass)?.image,
  };
}

/** A cluster that cannot be asked is no failure, since this is the first command that anyone tries. */
async function findOperator(flags: GlobalFlags, io: Io): Promise<Operator | undefined> {
  try {
    return operatorOf(await withCluster(flags, io, findController));
  } catch (error) {
    print(io.stderr, `note: the operator's version is not known: ${messageOf(error)}`);
    return undefined;
  }
}

export async function version(client: string, flags: GlobalFlags & { client?: boolean }, io: Io): Promise<void> {
  const format = outputOf(flags, ['text', 'json', 'yaml']);
  if (format === 'text') print(io.stdout, `client:   ${client}`);
  const operator = flags.client ? undefined : await findOperator(flags, io);
  if (format !== 'text') printData(io, format, { client, ...(operator && { operator }) });
  else if (operator) print(io.stdout, `operator: ${operator.version} in ${operator.namespace}, as ${operator.image}`);
}
