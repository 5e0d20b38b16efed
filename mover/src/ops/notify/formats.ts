// A notice as each kind of receiver wants it. Its message quotes file names and programs' output, and stays text.
import type { NotifyEvent, NotifyFormat } from '@kopiur/shared/api';
import type { Call } from '@kopiur/shared/call';
import type { Dispatch } from '@kopiur/shared/mover/notify';

const HEADLINES: Record<NotifyEvent, { words: string; isGood: boolean; ntfy: [priority: string, tag: string] }> = {
  Success: { words: 'Backup succeeded', isGood: true, ntfy: ['low', 'white_check_mark'] },
  Recovery: { words: 'Recovered', isGood: true, ntfy: ['default', 'white_check_mark'] },
  Failure: { words: 'Failed', isGood: false, ntfy: ['high', 'x'] },
  Overdue: { words: 'Backup overdue', isGood: false, ntfy: ['high', 'hourglass'] },
  Held: { words: 'Data held', isGood: false, ntfy: ['high', 'warning'] },
  Lost: { words: 'Backups lost', isGood: false, ntfy: ['urgent', 'rotating_light'] },
};

const DISCORD_MAX_LENGTH = 2000;
const DISCORD_SUPPRESS_EMBEDS = 4;

export function requestFor(format: NotifyFormat, base: URL, notice: Dispatch): { url: URL; request: Call } {
  const { event, kind, namespace, name, message } = notice;
  const { words, isGood, ntfy } = HEADLINES[event];
  // It goes into a header, too.
  const title = `${words}: ${kind} ${namespace ? `${namespace}/` : ''}${name}`.replace(/[^\w :./-]/g, '?');
  const text = `${title}\n${message}`;
  const url = new URL(base);
  const post = (type: string, body: string, headers = {}): { url: URL; request: Call } => ({
    url,
    request: { method: 'POST', headers: { 'content-type': `${type}; charset=utf-8`, ...headers }, body },
  });
  const json = (body: object): ReturnType<typeof post> => post('application/json', JSON.stringify(body));
  switch (format) {
    case 'json':
      return json(notice);
    case 'healthchecks':
      if (!isGood) url.pathname = url.pathname.replace(/\/?$/, '/fail');
      return post('text/plain', text);
    case 'ntfy':
      return post('text/plain', message, { title, priority: ntfy[0], tags: ntfy[1] });
    case 'slack':
      return json({ text: slackText(text), mrkdwn: false, unfurl_links: false, unfurl_media: false });
    case 'discord':
      // Without this, Discord answers before it knows whether it has kept the message.
      url.searchParams.set('wait', 'true');
      return json({ content: discordText(text), allowed_mentions: { parse: [] }, flags: DISCORD_SUPPRESS_EMBEDS });
  }
}

/** Slack's mentions and links are in angle brackets. Servers that copy its API also act on a bare `@channel`. */
function slackText(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<!\w)@/g, '@\u200b');
}

function discordText(text: string): string {
  return text.replace(/[\\*_~`|<>[\]#@]/g, '\\$&').slice(0, DISCORD_MAX_LENGTH);
}
