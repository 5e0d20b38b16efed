// The lists of hooks that there are, and the objects that run them.

import { Hook } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import * as v from 'valibot';
import type { Restore, Snapshot } from '../../kube/objects.ts';
import { note } from '../../pass/draft.ts';

export type Hooked = Snapshot | Restore;

/** The label by which a hook's Job names the object that it runs for. */
export const RUN_LABELS = { Snapshot: labels.snapshotUid, Restore: labels.restoreUid };

const Progress = v.object({
  hooks: v.array(Hook),
  /** The hook that runs now, or next. */
  index: v.number(),
  /** When its Job was first asked for. */
  since: v.optional(v.string()),
  /** Its Job has existed. */
  launched: v.optional(v.boolean()),
});
export type Progress = v.InferOutput<typeof Progress>;

/** A before-hook never starts twice. An after-hook is owed: it is tried until it has run. */
const BEFORE = { isOwed: false, done: 'preCompletedAt', failure: 'PreHookFailed' } as const;
const AFTER = { isOwed: true, done: 'postCompletedAt', failure: 'PostHookFailed' } as const;

export const LISTS = {
  beforeSnapshot: { ...BEFORE, left: note('beforeHooks', Progress), suffix: 'prehook' },
  afterCapture: { ...AFTER, left: note('captureHooks', Progress), suffix: 'cuthook', done: 'captureCompletedAt' },
  afterSnapshot: { ...AFTER, left: note('afterHooks', Progress), suffix: 'posthook' },
  beforeRestore: { ...BEFORE, left: note('beforeRestoreHooks', Progress), suffix: 'prerestore' },
  afterRestore: { ...AFTER, left: note('afterRestoreHooks', Progress), suffix: 'postrestore' },
} as const;
export type HookList = keyof typeof LISTS;

export const LISTS_OF: Record<Hooked['kind'], readonly HookList[]> = {
  Snapshot: ['beforeSnapshot', 'afterCapture', 'afterSnapshot'],
  Restore: ['beforeRestore', 'afterRestore'],
};
