// A list of extraArgs that was stored before the webhook refused it stops no backup. The policy says what became of it.

import { quote } from '@kopiur/shared/finding';
import { parseExtraArgs } from '@kopiur/shared/kopia-args';
import type { SnapshotPolicy } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';

const UNSUPPORTED = 'UnsupportedKopiaArgs';
const MAX_NAMED = 30;

export function reportExtraArgs(draft: Draft<SnapshotPolicy>): undefined {
  const refused = parseExtraArgs({ ...draft.object.spec, kopiaArgs: undefined }).filter(({ refusal }) => refusal);
  if (refused.length === 0) {
    if (draft.condition(UNSUPPORTED))
      draft.setCondition(UNSUPPORTED, false, 'ExtraArgsSupported', 'spec.extraArgs holds nothing that is refused.');
    return;
  }
  const named = refused
    .slice(0, MAX_NAMED)
    .map(
      ({ index, name, setting, refusal }) =>
        `[${index}] ${quote(name)} (${setting ? 'still applied' : 'dropped'}) ${refusal}`,
    );
  const more = refused.length > MAX_NAMED ? ` There are ${refused.length - MAX_NAMED} more.` : '';
  const message = `Backups go on, but spec.extraArgs needs mending. ${named.join(' ')}${more}`;
  draft.setCondition(UNSUPPORTED, true, 'ExtraArgsRefused', message, 'Warning');
}
