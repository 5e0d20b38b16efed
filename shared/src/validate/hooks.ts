// Rules for the hooks of a policy or a Restore. URLs and header values may hold credentials, so no message quotes them.
import { variantOf } from '../api/build.ts';
import type { Hook, RestoreSpec, SnapshotPolicySpec } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { hasAsciiControl } from '../base/text.ts';
import { refuse, refuseIf, warn } from './rule.ts';
import { duration, repeatedAt } from './values.ts';

const HOOKS = Path.spec.key('hooks');
const METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];
const METHOD = new RegExp(`^(?:${METHODS.join('|')})$`, 'i');

type HttpRequest = Extract<Hook, { httpRequest: unknown }>['httpRequest'];

export function hooks({ hooks, repositories }: SnapshotPolicySpec): Finding[] {
  if (!hooks) return [];
  return [
    ...refuseIf(
      repositories?.length,
      'policy-hooks-single-repository',
      HOOKS,
      'cannot be combined with repositories: one backup could thaw what another has just frozen. Use spec.repository, and replicate it.',
    ),
    ...eachHook(hooks, hook),
  ];
}

export function warnLateThaw({ hooks, copyMethod, sources = [] }: SnapshotPolicySpec): Finding[] {
  const isCut =
    copyMethod !== 'Direct' && copyMethod !== 'Clone' && sources.every((each) => each.pvc || each.pvcSelector);
  if (isCut || !hooks?.afterCapture?.length) return [];
  const message = 'runs only when the upload has ended, unless every source is a claim and copyMethod is Snapshot.';
  return warn('warn-late-thaw', HOOKS.key('afterCapture'), message);
}

export function restoreHooks({ hooks, target, rollback }: RestoreSpec): Finding[] {
  if (!hooks) return [];
  return [
    ...refuseIf(
      !('pvc' in target || 'pvcRef' in target),
      'restore-hooks',
      HOOKS,
      'needs target.pvc or target.pvcRef. Remove it, and have the app itself do that work, such as in an init container.',
    ),
    ...refuseIf(
      rollback,
      'restore-hooks',
      HOOKS,
      'cannot be used with spec.rollback, which stops and starts the app itself. Remove one of them.',
    ),
    ...eachHook(hooks, hook),
  ];
}

export function eachHook(
  lists: Record<string, Hook[] | undefined> | undefined,
  check: (hook: Hook, at: Path) => Finding[],
): Finding[] {
  return Object.entries(lists ?? {}).flatMap(([list, all = []]) =>
    all.flatMap((each, index) => check(each, HOOKS.key(list).index(index))),
  );
}

function hook(block: Hook, parent: Path): Finding[] {
  const { type, value } = variantOf(block);
  const at = parent.key(type);
  const timeout = duration('hook', value.timeout, at.key('timeout'));
  switch (type) {
    case 'workloadExec': {
      const message = 'is missing or empty, so there is nothing to run. List the program and its arguments.';
      return [...refuseIf(!value.command?.length, 'hook', at.key('command'), message), ...timeout];
    }
    case 'runJob':
      return timeout;
    case 'httpRequest':
      return [...httpRequest(value, at), ...hookHeaders(value, at.key('headers')), ...timeout];
  }
}

function httpRequest({ url, method = 'POST' }: HttpRequest, at: Path): Finding[] {
  return [
    ...refuseIf(
      !/^https?:\/\//.test(url),
      'hook',
      at.key('url'),
      'is not an HTTP URL. Start it with http:// or https://.',
    ),
    ...refuseIf(
      !METHOD.test(method),
      'hook',
      at.key('method'),
      `is not an HTTP method. Use one of ${METHODS.join(', ')}.`,
    ),
  ];
}

function hookHeaders({ url, headers = [] }: HttpRequest, at: Path): Finding[] {
  const names = headers.map(({ name }) => name.toLowerCase());
  return [
    ...headers.flatMap((each, index) => header(each, at.index(index))),
    ...repeatedAt(names).flatMap((index) =>
      refuse('hook-headers', at.index(index).key('name'), 'repeats an earlier header. Join their values with a comma.'),
    ),
    ...refuseIf(
      names.includes('authorization') && /^https?:\/\/[^/?#]*@/.test(url),
      'hook-headers',
      at,
      'has an Authorization header although the url holds credentials, and only one can be sent. Remove the other.',
    ),
  ];
}

function header({ name, value }: { name: string; value: string }, at: Path): Finding[] {
  return [
    ...refuseIf(
      name.length > 65_535 || !/^[\w!#$%&'*+.^`|~-]+$/.test(name),
      'hook-headers',
      at.key('name'),
      'is not an HTTP header name. Use letters, digits and dashes, with no space or colon.',
    ),
    ...refuseIf(
      hasAsciiControl(value.replaceAll('\t', '')),
      'hook-headers',
      at.key('value'),
      'has a line break or another control character, which HTTP cannot carry. Write it on one line.',
    ),
  ];
}
