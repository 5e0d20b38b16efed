import { type Io, UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import type { Origin } from './origin.ts';
import type { Read } from './read.ts';
import { openSession } from './session.ts';

export interface ReadFlags {
  /** In seconds. */
  sessionTtl?: number | undefined;
  local?: boolean | undefined;
  kopiaBin?: string | undefined;
  /** `false` ends the session afterwards. */
  keep?: boolean | undefined;
}

const DEFAULT_TTL_SECONDS = 15 * 60;
const MAX_TTL_SECONDS = 24 * 3600;

/** Opens the repository through a session, or with a kopia that runs here, for as long as `use` runs. */
export async function withRead<T>(
  { cluster, flags, io }: { cluster: Cluster; flags: ReadFlags; io: Io },
  origin: Origin,
  use: (read: Read) => Promise<T>,
): Promise<T> {
  const { sessionTtl = DEFAULT_TTL_SECONDS, keep = true } = flags;
  if (sessionTtl < 1 || sessionTtl > MAX_TTL_SECONDS) throw new UsageError('--session-ttl must be from 1s to 24h.');
  if (flags.local) return (await import('./local.ts')).withLocalKopia(cluster, origin, flags.kopiaBin, io, use);
  const session = await openSession(cluster, origin, sessionTtl, io);
  try {
    return await use(session.read);
  } finally {
    if (!keep) await session.end();
  }
}
