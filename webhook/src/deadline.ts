import type { Logger } from '@kopiur/shared/log';
import type { ClusterReader } from '@kopiur/shared/reader';

/** Opens a reader for one review. The signal fires when its answers are no longer wanted. */
export type OpenReader = (signal: AbortSignal) => ClusterReader;

const DEFAULT_TIMEOUT_SECONDS = 10;
const LONGEST_TIMEOUT_SECONDS = 30;
const SHARE_FOR_LOOKUPS = 0.7;

/** The API server says how long it will wait, as in `?timeout=10s`. Lookups get most of that, all together. */
export function lookupBudgetMs(timeout: string | undefined): number {
  const seconds = Number(/^([1-9]\d*)s$/.exec(timeout ?? '')?.[1] ?? DEFAULT_TIMEOUT_SECONDS);
  return Math.min(seconds, LONGEST_TIMEOUT_SECONDS) * 1000 * SHARE_FOR_LOOKUPS;
}

interface Session {
  reader: ClusterReader;
  expired: Promise<never>;
  timer: ReturnType<typeof setTimeout>;
}

/** The reader of one review. Its lookups share one deadline, and fail once that has passed. */
export class DeadlineReader implements ClusterReader {
  readonly #open: OpenReader;
  readonly #budgetMs: number;
  readonly #log: Logger | undefined;
  /** Most reviews look nothing up, and are spared the timer. */
  #session: Session | undefined;

  constructor(open: OpenReader, budgetMs: number, log?: Logger) {
    this.#open = open;
    this.#budgetMs = budgetMs;
    this.#log = log;
  }

  get: ClusterReader['get'] = (kind, name, namespace) =>
    this.#inTime(`get ${kind} ${namespace ?? ''}/${name}`, (reader) => reader.get(kind, name, namespace));

  list: ClusterReader['list'] = (kind, namespace) =>
    this.#inTime(`list ${kind} ${namespace ?? '*'}`, (reader) => reader.list(kind, namespace));

  close(): void {
    clearTimeout(this.#session?.timer);
  }

  async #inTime<T>(lookup: string, read: (reader: ClusterReader) => Promise<T>): Promise<T> {
    try {
      this.#session ??= this.#start();
      return await Promise.race([this.#session.expired, read(this.#session.reader)]);
    } catch (error) {
      // Most rules are skipped when their lookup fails, which would otherwise leave no trace.
      this.#log?.warn('lookup failed', { lookup, error: String(error) });
      throw error;
    }
  }

  #start(): Session {
    const controller = new AbortController();
    const { signal } = controller;
    const expired = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    expired.catch(() => undefined);
    const reader = this.#open(signal);
    const giveUp = (): void => controller.abort(new Error('the API server did not answer in time'));
    return { reader, expired, timer: setTimeout(giveUp, this.#budgetMs) };
  }
}
