// Repository-wide settings. Writing them rewrites the format blob even for equal values, so they are compared first.

import type { ObservedParameters } from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { MIB } from '@kopiur/shared/quantity';
import { MoverError } from '../../base/failure.ts';
import type { RepositoryStatus } from '../../kopia/repository.ts';

type Wanted = NonNullable<OrderOf<'bootstrap'>['parameters']>;

const SECOND = 1e9;

export function observedParameters({ contentFormat, blobRetention }: RepositoryStatus): ObservedParameters {
  const epoch = contentFormat.epochParameters;
  const { retentionMode, retentionPeriod } = blobRetention;
  return {
    epoch: {
      enabled: epoch.Enabled,
      minDuration: durationText(epoch.MinEpochDuration),
      refreshFrequency: durationText(epoch.EpochRefreshFrequency),
      cleanupSafetyMargin: durationText(epoch.CleanupSafetyMargin),
      advanceOnCount: epoch.EpochAdvanceOnCountThreshold,
      advanceOnSizeMiB: Math.ceil(epoch.EpochAdvanceOnTotalSizeBytesThreshold / MIB),
      checkpointFrequency: epoch.FullCheckpointFrequency,
      deleteParallelism: epoch.DeleteParallelism,
    },
    blobRetention: { enabled: retentionMode !== '', mode: retentionMode, period: durationText(retentionPeriod) },
  };
}

/** The flags of `repository set-parameters` for whatever is asked for and differs. */
export function driftFlags({ epoch = {}, blobRetention = {} }: Wanted, status: RepositoryStatus): string[] {
  const now = status.contentFormat.epochParameters;
  return [
    ...flag('epoch-min-duration', seconds(epoch.minDuration), now.MinEpochDuration / SECOND, 's'),
    ...flag('epoch-refresh-frequency', seconds(epoch.refreshFrequency), now.EpochRefreshFrequency / SECOND, 's'),
    ...flag('epoch-advance-on-count', epoch.advanceOnCount, now.EpochAdvanceOnCountThreshold),
    ...flag('epoch-advance-on-size-mb', epoch.advanceOnSizeMiB, now.EpochAdvanceOnTotalSizeBytesThreshold / MIB),
    ...flag('epoch-checkpoint-frequency', epoch.checkpointFrequency, now.FullCheckpointFrequency),
    ...flag('epoch-delete-parallelism', epoch.deleteParallelism, now.DeleteParallelism),
    ...lockFlags(blobRetention, status.blobRetention),
  ];
}

function flag(name: string, wanted: number | undefined, observed: number, unit = ''): string[] {
  return wanted === undefined || wanted === observed ? [] : [`--${name}=${wanted}${unit}`];
}

function lockFlags(
  { governance, compliance, disabled }: NonNullable<Wanted['blobRetention']>,
  { retentionMode, retentionPeriod }: RepositoryStatus['blobRetention'],
): string[] {
  if (disabled) return retentionMode ? ['--retention-mode=none'] : [];
  const period = lockSeconds({ governance, compliance });
  const mode = governance ? 'GOVERNANCE' : 'COMPLIANCE';
  if (period === undefined || (mode === retentionMode && period === retentionPeriod / SECOND)) return [];
  return [`--retention-mode=${mode}`, `--retention-period=${period}s`];
}

export function lockSeconds(lock: Wanted['blobRetention']): number | undefined {
  return seconds((lock?.governance ?? lock?.compliance)?.period);
}

function seconds(duration: string | undefined): number | undefined {
  if (duration === undefined) return undefined;
  const parsed = parseDuration(duration);
  if (parsed !== undefined) return parsed;
  throw new MoverError('InvalidSpec', `parameters holds "${duration}", which is no duration. Write one such as 24h.`);
}

function durationText(nanoseconds: number): string {
  const total = Math.round(nanoseconds / SECOND);
  if (total > 0 && total % 3600 === 0) return `${total / 3600}h`;
  return total > 0 && total % 60 === 0 ? `${total / 60}m` : `${total}s`;
}
