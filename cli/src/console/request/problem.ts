// Every refusal and failure, as RFC 9457 has it. Scripts match on these names.
import { ApiError } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import * as v from 'valibot';
import { UsageError } from '../../base/io.ts';

const PROBLEMS = {
  'invalid-query': [400, 'The address is not valid'],
  'invalid-path': [400, 'The path is not valid'],
  'invalid-body': [400, 'That cannot be done as asked'],
  'invalid-header-value': [400, 'The proxy sent a header that cannot be used'],
  'too-many-groups': [400, 'The user has too many groups'],
  'no-identity': [401, 'You are not signed in'],
  'proxy-secret': [401, 'This request did not come through the proxy'],
  forbidden: [403, 'You may not do that'],
  'forbidden-principal': [403, 'The console cannot act under that name'],
  csrf: [403, 'This request did not come from the console'],
  'not-found': [404, 'Not found'],
  'session-required': [409, 'The backup is not open'],
  'body-too-large': [413, 'The request is too large'],
  'download-too-large': [413, 'The download is too large'],
  'list-too-large': [422, 'The list is too long'],
  'directory-too-large': [422, 'The folder is too large to list'],
  'download-size-unknown': [422, 'The size of the file is not known'],
  'too-many-requests': [429, 'The console is busy'],
  'kind-not-installed': [501, 'Kopiur is not installed'],
  upstream: [502, 'The cluster gave no usable answer'],
  timeout: [504, 'The cluster took too long'],
} as const;

type Name = keyof typeof PROBLEMS;

export class Problem extends Error {
  readonly type: Name;
  readonly status: (typeof PROBLEMS)[Name][0];
  readonly title: string;
  readonly fix: string;
  readonly kubeReason: string | undefined;

  constructor(type: Name, why: string, fix: string, kubeReason?: string) {
    super(why);
    [this.status, this.title] = PROBLEMS[type];
    this.type = type;
    this.fix = fix;
    this.kubeReason = kubeReason;
  }

  document(instance: string): object {
    const { type, title, status, message: why, fix, kubeReason } = this;
    const detail = `${why} ${fix}`;
    return { type: `urn:kopiur:problem:${type}`, title, status, detail, what: title, why, fix, instance, kubeReason };
  }
}

const ASK_FOR_ROLE = 'Ask an administrator for a role that allows it.';

/** The CLI's functions throw plain errors. Where those mean that a request makes no sense, pass `invalid-body`. */
export function problemOf(error: unknown, otherwise: 'upstream' | 'invalid-body' = 'upstream'): Problem {
  if (error instanceof Problem) return error;
  const why = messageOf(error);
  if (error instanceof ApiError) return problemOfApi(error);
  if (why.startsWith('The cluster has no kind')) return new Problem('kind-not-installed', why, 'Install the chart.');
  if (why.startsWith('There is no '))
    return new Problem('not-found', why.replace(/ Check the name.*/, ''), 'It may have been deleted. Check the name.');
  if (/^Cannot exec .*: 403\b/.test(why)) return new Problem('forbidden', why, ASK_FOR_ROLE);
  if (error instanceof UsageError || otherwise === 'invalid-body')
    return new Problem('invalid-body', why.replace('These flags make', 'That makes'), 'Nothing was changed.');
  return new Problem('upstream', why, 'Try again. If it lasts, open the doctor.');
}

function problemOfApi({ code, message, reason }: ApiError): Problem {
  if (code === 403 && message.includes('cannot impersonate'))
    return new Problem('forbidden-principal', message, "Check the console's own role, and ui.auth.", reason);
  if (code === 403) return new Problem('forbidden', message, ASK_FOR_ROLE, reason);
  if (code === 404) return new Problem('not-found', message, 'Check the name and the namespace.', reason);
  if ([400, 409, 422].includes(code))
    return new Problem('invalid-body', message, 'Correct that, and try again.', reason);
  if (code === 429) return new Problem('too-many-requests', message, 'Try again in a moment.', reason);
  const type = code === 504 || message.endsWith('timed out') ? 'timeout' : 'upstream';
  return new Problem(type, message, 'Check that the API server can be reached, and try again.', reason);
}

export function parseOr<Output>(type: Name, schema: v.GenericSchema<unknown, Output>, input: unknown): Output {
  const parsed = v.safeParse(schema, input);
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const field = v.getDotPath(issue) ?? 'The request';
  if (issue.expected === 'never') throw new Problem(type, `${field} is not known.`, 'Remove it.');
  if (issue.received === 'undefined') throw new Problem(type, `${field} is missing.`, 'Add it.');
  throw new Problem(type, `${field}: ${issue.message}.`, 'Correct it.');
}
