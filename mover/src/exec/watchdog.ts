// Tells a kopia that is slow from one that waits for an answer that never comes. kopia has no timeout of its own, and
// most of its commands print nothing for hours, so the kernel's counters are the sign of life.

import { readdirSync, readFileSync } from 'node:fs';

export interface Counters {
  /** Read and written, through files, pipes and sockets alike. */
  bytes: number;
  /** Of CPU time, at a hundred a second. */
  ticks: number;
  /** Written, and not yet on its volume. Only while it waits for one. */
  unflushed?: number | undefined;
}

const LOOKS_PER_LIMIT = 30;
/** An idle Go program reads a few bytes a second, of its cgroup's limits. */
const IDLE_BYTES_PER_SECOND = 20;
const MIN_BYTES = 2048;
/** 0.2% of a core. */
const MIN_TICKS_PER_SECOND = 0.2;
/** An idle kopia collects garbage and sweeps its cache every minute or two, so only CPU time that goes on counts. */
const BUSY_LOOKS = 3;

/** Judges the counters, which it is shown at even intervals. */
export class Pulse {
  readonly #limitSeconds: number;
  #last: Counters = { bytes: 0, ticks: 0 };
  #bytesAtLastSign = 0;
  #busyLooks = 0;
  #quietLooks = 0;

  constructor(limitSeconds: number) {
    this.#limitSeconds = limitSeconds;
  }

  get intervalSeconds(): number {
    return this.#limitSeconds / LOOKS_PER_LIMIT;
  }

  /** Looks are counted, and not time, so a pod that was frozen as a whole is not taken for one that hangs. */
  hasStopped(now: Counters): boolean {
    const isBusy = now.ticks - this.#last.ticks >= MIN_TICKS_PER_SECOND * this.intervalSeconds;
    this.#busyLooks = isBusy ? this.#busyLooks + 1 : 0;
    // Closing a large file on a slow volume is one call, which moves no other counter for minutes.
    const isFlushing = (now.unflushed ?? Infinity) < (this.#last.unflushed ?? 0);
    this.#last = now;
    // The sum falls when a child ends.
    const moved = Math.abs(now.bytes - this.#bytesAtLastSign);
    const hasMoved = moved >= MIN_BYTES + IDLE_BYTES_PER_SECOND * this.#limitSeconds;
    if (hasMoved || isFlushing || this.#busyLooks >= BUSY_LOOKS) this.beat();
    else this.#quietLooks++;
    return this.#quietLooks >= LOOKS_PER_LIMIT;
  }

  beat(): void {
    this.#bytesAtLastSign = this.#last.bytes;
    this.#quietLooks = 0;
  }
}

export interface Watch {
  /** Another sign of life, such as a line of output. */
  beat(): void;
  end(): void;
}

/** Calls `onStall` once the process has shown no life for so long. Where the system shows no counters, it never does. */
export function watch(pid: number, limitSeconds: number, onStall: () => void, isExcused?: () => boolean): Watch {
  const pulse = new Pulse(limitSeconds);
  const timer = setInterval(
    () => {
      const counters = countersOf(pid);
      if (!counters?.bytes || isExcused?.()) pulse.beat();
      else if (pulse.hasStopped({ ...counters, unflushed: unflushedOf(pid) })) onStall();
    },
    Math.min(pulse.intervalSeconds * 1000, 2 ** 31 - 1),
  );
  return { beat: () => pulse.beat(), end: () => clearInterval(timer) };
}

/** With those of its children: rclone may be the one at work. */
function countersOf(pid: number): Counters | undefined {
  const [io, stat] = [read(`/proc/${pid}/io`), read(`/proc/${pid}/stat`)];
  if (!io || !stat) return undefined;
  const field = (name: string): number => Number(new RegExp(`^${name}: (\\d+)`, 'm').exec(io)?.[1] ?? 0);
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13);
  const total = { bytes: field('rchar') + field('wchar'), ticks: Number(user) + Number(system) };
  for (const child of childrenOf(pid).flatMap((each) => countersOf(each) ?? [])) {
    total.bytes += child.bytes;
    total.ticks += child.ticks;
  }
  return total;
}

/** Not every kernel lists a process's children, but each names its parent. */
function childrenOf(pid: number): number[] {
  const isChild = (name: string): boolean => /\) \S (\d+) [^)]*$/.exec(read(`/proc/${name}/stat`))?.[1] === `${pid}`;
  return list('/proc')
    .filter((name) => /^\d+$/.test(name) && Number(name) !== pid && isChild(name))
    .map(Number);
}

/** By the container's cgroup, if a thread of the process sleeps on a volume. */
function unflushedOf(pid: number): number | undefined {
  const threads = `/proc/${pid}/task`;
  if (!list(threads).some((id) => /\) D [^)]*$/.test(read(`${threads}/${id}/stat`)))) return undefined;
  const amounts = [...read('/sys/fs/cgroup/memory.stat').matchAll(/^file_(?:dirty|writeback) (\d+)/gm)];
  return amounts.reduce((sum, [, bytes]) => sum + Number(bytes), 0);
}

function list(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

function read(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
