// Decides how much history each round reads.
import type { Logger } from '@kopiur/shared/log';
import type { Api } from '../kube/api.ts';
import { managedNamespace, type Settings } from '../settings.ts';
import { type Bookmark, commonDigest, namespaceDigests } from './bookmark.ts';
import { Extent } from './extent.ts';
import type { Scope } from './records.ts';
import type { TaskResult } from './rounds.ts';
import type { View } from './view.ts';

/** Beyond this many, and half of all, one list costs less than one for each namespace. */
const MANY_NAMESPACES = 25;

interface Source {
  api: Api;
  view: View;
  settings: Settings;
  log: Logger;
}

export class Reader {
  readonly #source: Source;
  readonly #common: string | undefined;
  readonly #settled: ReadonlyMap<string, string>;
  #version: string;
  #fullReadAt: number;
  #wanted = new Extent();
  #hintsWork = true;

  constructor(source: Source, bookmark: Bookmark | undefined) {
    this.#source = source;
    this.#common = bookmark?.common;
    this.#settled = new Map(bookmark?.namespaces);
    this.#version = bookmark?.version ?? '';
    this.#fullReadAt = bookmark?.fullReadAt ?? 0;
    if (!bookmark) this.want('everywhere');
    for (const [namespace, digest] of this.#settled) if (!digest) this.want({ namespace });
  }

  /** Has the next round read this scope afresh. */
  want(scope: Scope): void {
    this.#wanted.add(scope);
  }

  get wantsMore(): boolean {
    return !this.#wanted.isEmpty;
  }

  /** Starts a round. Which history is unsettled shows only in the other lists, which must then be read again after it. */
  async read(now: number): Promise<void> {
    const { api, view, settings } = this.#source;
    do {
      const count = this.#wanted.scopes.length;
      if (count > MANY_NAMESPACES && 2 * count > this.#settled.size) this.want('everywhere');
      if (this.#wanted.has('everywhere')) {
        // Before the list, so that a change in between is told twice, and not never.
        this.#version = await api.latestVersion('Snapshot', managedNamespace(settings));
        this.#fullReadAt = now;
      }
      await view.read(this.#wanted.scopes);
      this.#wanted = new Extent(this.#unsettled());
    } while (this.wantsMore);
  }

  /**
   * Asks what has changed among the Snapshots, which takes a second. The answer only picks the namespaces to read.
   * It comes in order, so one that is cut short goes on where it ended.
   */
  async takeHints(): Promise<void> {
    const { api, view, settings, log } = this.#source;
    if (!this.#hintsWork) return;
    try {
      const changes = await api.changesSince('Snapshot', this.#version, managedNamespace(settings));
      const latest = new Map(changes.map((change) => [`${change.namespace}/${change.name}`, change]));
      for (const change of latest.values()) if (!view.shows(change)) this.want({ namespace: change.namespace });
      this.#version = changes.at(-1)?.resourceVersion ?? this.#version;
    } catch (error) {
      log.info('what has changed is not known, so all Snapshots are read', { error: String(error) });
      this.#hintsWork = false;
      this.want('everywhere');
    }
  }

  /** For the next pass. `results` are those of the last round, and `isDone` says that it found nothing to write. */
  bookmark(results: readonly TaskResult[], isDone: boolean): Bookmark | undefined {
    const { view, settings } = this.#source;
    // Some work is only taken up in a full view.
    if (this.#wanted.has('everywhere') || (!isDone && view.hasRead('everywhere'))) return undefined;
    const namespaces = namespaceDigests(view);
    const open = [
      ...results.flatMap((result) => (staysOpen(result) && result.task.subject) || []),
      ...view.unreadable('Snapshot').map(({ object }) => object),
    ].map(({ metadata }) => metadata.namespace ?? '');
    const unfinished = new Extent([...this.#wanted.scopes, ...(isDone ? [] : view.scopesRead)]);
    for (const scope of unfinished.scopes) if (scope !== 'everywhere') open.push(scope.namespace);
    for (const namespace of open) namespaces.set(namespace, '');
    return {
      version: this.#version,
      fullReadAt: this.#fullReadAt,
      common: commonDigest(view, settings),
      namespaces: [...namespaces],
    };
  }

  #unsettled(): Scope[] {
    const { view, settings } = this.#source;
    if (view.hasRead('everywhere')) return [];
    if (commonDigest(view, settings) !== this.#common) return ['everywhere'];
    const digests = namespaceDigests(view);
    return [...new Set([...digests.keys(), ...this.#settled.keys()])]
      .filter((namespace) => digests.get(namespace) !== this.#settled.get(namespace))
      .map((namespace) => ({ namespace }))
      .filter((scope) => !view.hasRead(scope));
  }
}

/** A Snapshot is planned only while it has something left to do. */
function staysOpen(result: TaskResult): boolean {
  return result.task.subject?.kind === 'Snapshot' || ('planned' in result && result.planned.revisit === true);
}
