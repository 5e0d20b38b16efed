// What can be done to each kind of object.
import { type KopiurObject, policyNameOf, type Snapshot } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import {
  ArchiveRestore,
  DatabaseBackup,
  FolderOpen,
  History,
  Pause,
  Play,
  RefreshCw,
  ScanSearch,
  Trash2,
  Wrench,
} from 'lucide';
import { isSuspended } from '../../commands/suspend.ts';
import { isReadable } from '../reports/history.ts';
import type { Target } from '../request/fields.ts';
import { ABILITIES } from '../request/rights.ts';
import type { Visit } from '../request/visit.ts';
import { type Button, button, href, keyOf, targetOf } from './links.ts';
import { type Content, type Html, icon } from './markup.ts';

function about(target: Target): Button['query'] {
  return { namespace: target.namespace, object: keyOf(target) };
}

export function backUpButton(visit: Visit, policy: Target, style?: 'primary'): Html {
  const { right } = ABILITIES.backUp;
  return button(visit, {
    label: 'Back up now',
    shape: DatabaseBackup,
    dialog: 'back-up',
    query: about(policy),
    right,
    style,
  });
}

export function restoreButton(visit: Visit, snapshot: Snapshot, label: string): Html {
  const query = about(targetOf(snapshot));
  return button(visit, { label, shape: ArchiveRestore, dialog: 'restore', query, right: ABILITIES.restore.right });
}

export function browseLink(
  visit: Visit,
  query: { namespace: string; snapshot?: string; policy?: string },
  label = 'Browse files',
): Html {
  return html`<a class="button" href="${href(visit, '/browse', query)}">${icon(FolderOpen)}${label}</a>`;
}

export function buttonsFor(visit: Visit, object: KopiurObject): Content {
  const target = targetOf(object);
  const query = about(target);
  const patching = (label: string, shape: Button['shape'], dialog: string): Html =>
    button(visit, { label, shape, dialog, query, right: ['patch', object.kind] });
  const suspension = (): Html =>
    isSuspended(object) ? patching('Resume', Play, 'suspend') : patching('Suspend', Pause, 'suspend');
  switch (object.kind) {
    case 'Repository':
    case 'ClusterRepository':
      return [patching('Scan', ScanSearch, 'scan'), suspension()];
    case 'SnapshotPolicy':
      return [
        backUpButton(visit, target, 'primary'),
        browseLink(visit, { namespace: object.metadata.namespace, policy: target.name }),
        suspension(),
      ];
    case 'SnapshotSchedule':
      return suspension();
    case 'Maintenance':
      return patching('Run now', Wrench, 'maintain');
    case 'RepositoryReplication':
    case 'SnapshotReplication':
      return [patching('Run now', RefreshCw, 'replicate'), suspension()];
    case 'Restore':
      return undefined;
    case 'Snapshot':
      return [
        isReadable(object) && [
          browseLink(visit, { namespace: object.metadata.namespace, snapshot: target.name }),
          restoreButton(visit, object, 'Restore'),
          policyNameOf(object) &&
            button(visit, {
              label: 'Roll back',
              shape: History,
              dialog: 'roll-back',
              query,
              right: ABILITIES.restore.right,
            }),
        ],
        button(visit, {
          label: 'Delete',
          shape: Trash2,
          dialog: 'delete',
          query,
          right: ABILITIES.delete.right,
          style: 'danger',
        }),
      ];
  }
}
