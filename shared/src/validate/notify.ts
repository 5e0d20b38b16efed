// Rules for `spec.notify`. They stop no backup: admission refuses, and the pass skips the receiver and says why.
// A URL may hold a token, so no message quotes it.
import type { AnyRepository, Receiver, SnapshotPolicy } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isHttpUrl, receiverKey, wants } from '../domain/receiver.ts';
import { refuseIf } from './rule.ts';
import { dns1123Name, duration } from './values.ts';

type Holder = SnapshotPolicy | AnyRepository;

const NOTIFY = Path.spec.key('notify');

export function notify(holder: Holder): Finding[] {
  return (holder.spec.notify ?? []).flatMap((receiver, index) => checkReceiver(holder, receiver, index));
}

export function checkReceiver(holder: Holder, receiver: Receiver, index: number): Finding[] {
  const { url, urlSecretRef, overdueAfter } = receiver;
  const at = NOTIFY.index(index);
  const earlier = holder.spec.notify?.slice(0, index) ?? [];
  return [
    ...refuseIf(
      (url === undefined) === (urlSecretRef === undefined),
      'notify',
      at,
      'must set exactly one of url and urlSecretRef. Keep one of them.',
    ),
    ...refuseIf(
      url !== undefined && !isHttpUrl(url),
      'notify',
      at.key('url'),
      'is not an HTTP URL. Start it with http:// or https://, and leave out spaces.',
    ),
    ...(urlSecretRef ? secretRef(holder, urlSecretRef, at.key('urlSecretRef')) : []),
    ...refuseIf(
      earlier.some((each) => receiverKey(each) === receiverKey(receiver)),
      'notify',
      at,
      'repeats the URL and format of an earlier entry. List all events in that one.',
    ),
    ...duration('notify', overdueAfter, at.key('overdueAfter'), {
      min: { seconds: 60, text: '1m, the time between two passes' },
    }),
    ...refuseIf(
      overdueAfter !== undefined && !wants(receiver, 'Overdue'),
      'notify',
      at.key('overdueAfter'),
      'has no effect, because events leaves out Overdue. Add that, or remove this.',
    ),
    ...refuseIf(
      receiver.events?.every((event) => event === 'Recovery'),
      'notify',
      at.key('events'),
      'would send nothing, because Recovery only follows a trouble that was told. Add Failure.',
    ),
  ];
}

function secretRef({ kind, metadata }: Holder, ref: NonNullable<Receiver['urlSecretRef']>, at: Path): Finding[] {
  return [
    ...dns1123Name(ref.name, at.key('name')),
    ...refuseIf(
      !/^[\w.-]+$/.test(ref.key),
      'notify',
      at.key('key'),
      'cannot be the key of a Secret. Use letters, digits, dashes, underscores and dots.',
    ),
    ...refuseIf(
      kind !== 'ClusterRepository' && ref.namespace && metadata.namespace && ref.namespace !== metadata.namespace,
      'notify',
      at.key('namespace'),
      "is not this object's own, from which its notices are sent. Remove it, and put the Secret there.",
    ),
  ];
}
