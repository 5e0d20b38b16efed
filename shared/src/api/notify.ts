import { defaulted, type Infer, list, nameOf, object, oneOf, optional, string, text } from './build.ts';

export const NOTIFY_EVENTS = ['Success', 'Failure', 'Recovery', 'Overdue', 'Lost', 'Held'] as const;
export type NotifyEvent = (typeof NOTIFY_EVENTS)[number];

export const NotifyFormat = oneOf('json', 'healthchecks', 'ntfy', 'slack', 'discord');
export type NotifyFormat = Infer<typeof NotifyFormat>;

export const Receiver = object(
  {
    url: optional(text(2048), 'Where to post. Whoever can read this object can read it.'),
    urlSecretRef: optional(
      object({
        name: nameOf('Secret'),
        key: defaulted(string, 'url'),
        namespace: optional(nameOf('Namespace'), "ClusterRepository only. Default: that of its password's Secret."),
      }),
      'A Secret that holds the URL.',
    ),
    format: defaulted(NotifyFormat, 'json', 'What the receiver understands.'),
    events: optional(
      list(oneOf(...NOTIFY_EVENTS), { min: 1 }),
      'Default: all but Success. For the format healthchecks, all.',
    ),
    overdueAfter: optional(
      string,
      'A backup is overdue when the last success is this old. Default: when a slot of its schedule has brought none in time.',
    ),
  },
  { alternatives: ['url', 'urlSecretRef'] },
);
export type Receiver = Infer<typeof Receiver>;

export const Receivers = list(Receiver, { max: 8 });
