// Who the proxy says that the user is.
import { createHash, timingSafeEqual } from 'node:crypto';
import * as v from 'valibot';
import { Problem } from './problem.ts';
import type { Auth } from './settings.ts';

export interface Identity {
  user: string;
  groups: string[];
  droppedGroups: string[];
  email?: string | undefined;
  source: 'header' | 'anonymous' | 'kubeconfig';
}

/** Node's `headersDistinct`. Fetch's `Headers` would join two user headers into one name. */
type Headers = NodeJS.Dict<string[]>;

const AUTHENTICATED = 'system:authenticated';
const MAX_GROUPS = 64;
const PRINTABLE = /^[\x20-\x7e]{1,512}$/;
const GroupList = v.pipe(v.string(), v.parseJson(), v.array(v.string()));

export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

export function identify(headers: Headers, auth: Auth): Identity {
  const { proxyToken, userHeader, anonymous, allowedGroups } = auth;
  if (proxyToken !== undefined && !isSameSecret(headers['x-kopiur-proxy-token']?.join('\n') ?? '', proxyToken))
    throw new Problem(
      'proxy-secret',
      'X-Kopiur-Proxy-Token is missing or wrong.',
      'Open the console through its proxy.',
    );

  const user = single(headers, userHeader);
  if (!user) {
    if (userHeader ? !anonymous.fallback : !anonymous.enabled)
      throw new Problem('no-identity', `The header ${userHeader} names no user.`, 'Sign in through the proxy.');
    const groups = [...new Set([...anonymous.groups, AUTHENTICATED])].map(principal);
    return { user: principal(anonymous.user), groups, droppedGroups: [], source: 'anonymous' };
  }
  const claimed = new Set((headers[auth.groupsHeader] ?? []).flatMap((value) => groupsIn(value, auth)));
  if (claimed.size > MAX_GROUPS)
    throw new Problem(
      'too-many-groups',
      `The proxy names ${claimed.size} groups.`,
      `Have it send at most ${MAX_GROUPS}.`,
    );
  const named = [...claimed].map(principal).filter((group) => group !== AUTHENTICATED);
  const isAllowed = (group: string): boolean => allowedGroups.length === 0 || allowedGroups.includes(group);
  const email = single(headers, auth.emailHeader);
  return {
    user: principal(user),
    groups: [...named.filter(isAllowed), AUTHENTICATED],
    droppedGroups: named.filter((group) => !isAllowed(group)),
    email: email && printable(email),
    source: 'header',
  };
}

function single(headers: Headers, name: string): string | undefined {
  const [value, second] = headers[name] ?? [];
  if (second === undefined) return value?.trim() || undefined;
  throw new Problem(
    'invalid-header-value',
    `The header ${name} came twice.`,
    'Have the proxy replace it, not add to it.',
  );
}

function groupsIn(value: string, { groupsFormat, groupsSeparator, groupsHeader }: Auth): string[] {
  const tidy = (groups: string[]): string[] => groups.map((group) => group.trim()).filter(Boolean);
  if (groupsFormat === 'delimited' || !value.trim()) return tidy(value.split(groupsSeparator));
  const list = v.safeParse(GroupList, groupsFormat === 'json' ? value : Buffer.from(value, 'base64').toString());
  if (list.success) return tidy(list.output);
  throw new Problem(
    'invalid-header-value',
    `The header ${groupsHeader} is no ${groupsFormat} list.`,
    'Check ui.auth.groupsFormat.',
  );
}

function printable(value: string): string {
  if (PRINTABLE.test(value)) return value;
  throw new Problem(
    'invalid-header-value',
    'A name is over 512 bytes, or not printable ASCII.',
    'Have the proxy send another claim.',
  );
}

/** These would make the user a node, a ServiceAccount or an administrator. */
function principal(name: string): string {
  if (name === AUTHENTICATED || !printable(name).startsWith('system:')) return name;
  throw new Problem(
    'forbidden-principal',
    `"${name}" is reserved by Kubernetes.`,
    'Use a name that does not start with system:.',
  );
}
