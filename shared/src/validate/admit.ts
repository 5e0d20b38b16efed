import type { KopiurObject } from '../api/index.ts';
import { inOurGroup, type ParsedInput, parseInput } from '../api/parse.ts';
import { type Finding, hasErrors } from '../base/finding.ts';
import { isRecord } from '../base/record.ts';
import type { ClusterReader } from '../kube/reader.ts';
import { fits } from './fit.ts';
import { rulesOf } from './kinds.ts';
import { Lookups } from './lookups.ts';
import type { Review } from './rule.ts';
import { sameJson } from './same-json.ts';

export interface AdmissionRequest {
  /** The manifest under review, as JSON. */
  object: unknown;
  /** The stored object. It makes the request an update. */
  old?: unknown;
}

export interface Verdict {
  allowed: boolean;
  /** The errors of a denied request, or the warnings of an allowed one. */
  findings: Finding[];
}

const MAX_FINDINGS = 500;

/**
 * Judges one create or update as the webhook does. It takes any JSON value and never rejects.
 *
 * A `reader` that rejects is a failed lookup, and none at all is no access to the cluster. Either denies a reference
 * to a ClusterRepository, and skips the other rules that read objects. Work on a list is remembered for as long as
 * the reader returns that same array, so it must not change one that it has handed out.
 *
 * @example
 * const { allowed, findings } = await admit({ object: policy }, memoryReader([repository, ...otherPolicies]));
 * for (const { code, field, message } of findings) console.log(`${field}: ${message} (${code})`);
 */
export async function admit(request: AdmissionRequest, reader?: ClusterReader): Promise<Verdict> {
  return belongsToAnotherApi(request.object) ? verdict([]) : admitParsed(request, parseInput(request.object), reader);
}

/** For a caller that has the result of `parseInput` for the request's object already. */
export async function admitParsed(
  request: AdmissionRequest,
  { object, findings }: ParsedInput,
  reader?: ClusterReader,
): Promise<Verdict> {
  const creating = request.old === undefined || request.old === null;
  const old = creating ? undefined : parseInput(request.old).object;
  if (onlyFinalizes(request.object, request.old) || onlyFinalizes(object, old)) return verdict([]);
  if (!object) return verdict(findings);
  const lookups = reader && new Lookups(reader);
  return verdict(
    await runRules({ object, old: old?.kind === object.kind ? old : undefined, creating, lookups }, findings),
  );
}

/** Whether a finding is about the shape of a manifest, or comes from a rule. */
export function layerOf({ code }: Pick<Finding, 'code'>): 'schema' | 'rules' {
  return code.startsWith('schema-') ? 'schema' : 'rules';
}

function belongsToAnotherApi(object: unknown): boolean {
  return isRecord(object) && typeof object.apiVersion === 'string' && object.apiVersion !== '' && !inOurGroup(object);
}

/** A finalizer must be removable whatever has become of the rules, or of the objects that the spec names. */
function onlyFinalizes(object: unknown, old: unknown): boolean {
  if (!isRecord(object) || !isRecord(old) || !isRecord(object.metadata)) return false;
  return Boolean(object.metadata.deletionTimestamp) && sameJson(object.spec, old.spec);
}

async function runRules(review: Review<KopiurObject>, ofSchema: Finding[]): Promise<Finding[]> {
  const rules = rulesOf(review.object.kind);
  let findings = [...ofSchema, ...(await rules.shared(review.object)), ...rules.admission(review), ...fits(review)];
  for (const stage of rules.later) {
    if (hasErrors(findings)) break;
    const found = stage(review);
    findings = findings.concat(found instanceof Promise ? await found : found);
  }
  return findings;
}

function verdict(all: Finding[]): Verdict {
  if (all.length === 0) return { allowed: true, findings: all };
  const allowed = !hasErrors(all);
  const relevant = all.filter(({ severity }) => allowed || severity === 'error').slice(0, MAX_FINDINGS);
  const distinct = new Map(relevant.map((each) => [`${each.code} ${each.field} ${each.message}`, each]));
  return { allowed, findings: [...distinct.values()] };
}
