import { isKopiurKind, type KopiurKind } from '@kopiur/shared/api';
import type { Finding } from '@kopiur/shared/finding';
import { measureJson } from '@kopiur/shared/json-scan';
import { isRecord } from '@kopiur/shared/record';
import { GROUP } from '@kopiur/shared/resources';
import { HTTPException } from 'hono/http-exception';
import * as v from 'valibot';

/** The API server takes objects of up to 3 MiB, and the review of an update holds two. */
export const limits = { bytes: 8 * 1024 * 1024, depth: 128, values: 250_000 } as const;

const API_VERSION = 'admission.k8s.io/v1';

const Review = v.object({
  apiVersion: v.literal(API_VERSION),
  kind: v.literal('AdmissionReview'),
  request: v.object({
    uid: v.pipe(v.string(), v.nonEmpty()),
    operation: v.picklist(['CREATE', 'UPDATE', 'DELETE', 'CONNECT']),
    kind: v.nullish(v.object({ group: v.optional(v.string()), kind: v.string() })),
    subResource: v.nullish(v.string()),
    name: v.nullish(v.string()),
    namespace: v.nullish(v.string()),
    object: v.optional(v.unknown()),
    oldObject: v.optional(v.unknown()),
  }),
});

export type ReviewRequest = v.InferOutput<typeof Review>['request'];

/** Reads the body of a request. What is not an AdmissionReview throws a 4xx that says why. */
export function parseReview(text: string): ReviewRequest {
  const { deepest, values } = measureJson(text);
  if (deepest > limits.depth) throw refusal(400, `The body is nested more than ${limits.depth} levels deep.`);
  if (values > limits.values) throw refusal(413, `The body holds more than ${limits.values} values.`);
  const review = v.safeParse(Review, parseJson(text), { abortEarly: true });
  if (review.success) return review.output.request;
  const [issue] = review.issues;
  const problem = issue.input === undefined || issue.input === '' ? 'is missing or empty' : `must be ${issue.expected}`;
  throw refusal(400, `This is not an ${API_VERSION} AdmissionReview: ${v.getDotPath(issue) ?? 'the body'} ${problem}.`);
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw refusal(400, 'The body is not JSON. Send an AdmissionReview.');
  }
}

export function refusal(status: 400 | 413, message: string): HTTPException {
  return new HTTPException(status, { message });
}

/** The kind to validate. Deletions, subresources and other APIs are none of our business. */
export function kindUnderReview({ operation, subResource, kind, object }: ReviewRequest): KopiurKind | undefined {
  if (operation === 'DELETE' || operation === 'CONNECT' || subResource) return undefined;
  if (kind?.group !== undefined && kind.group !== GROUP) return undefined;
  const name = kind?.kind ?? (isRecord(object) ? object.kind : undefined);
  if (name === undefined) throw refusal(400, 'This AdmissionReview names no kind: request.kind is missing.');
  return isKopiurKind(name) ? name : undefined;
}

/** A review may name the namespace only beside the object. Tenancy is judged by it. */
export function inNamespace(object: unknown, namespace: ReviewRequest['namespace']): unknown {
  if (!namespace || !isRecord(object) || !isRecord(object.metadata) || object.metadata.namespace) return object;
  return { ...object, metadata: { ...object.metadata, namespace } };
}

export function answer(uid: string, { allowed, findings }: { allowed: boolean; findings: readonly Finding[] }): object {
  const response = { uid, allowed, ...(allowed ? warnings(findings) : denial(findings)) };
  return { apiVersion: API_VERSION, kind: 'AdmissionReview', response };
}

function warnings(findings: readonly Finding[]): object | undefined {
  return findings.length > 0 ? { warnings: findings.map(describe) } : undefined;
}

function denial(findings: readonly Finding[]): object {
  const errors = findings.filter(({ severity }) => severity === 'error');
  const lines = errors.map(describe);
  return {
    status: {
      // Not 422 Invalid: GitOps tools take that for an immutable field, and may delete the object to get round it.
      code: 400,
      reason: 'BadRequest',
      message: lines.length === 1 ? lines[0] : [`${lines.length} problems`, ...lines].join('\n* '),
      details: { causes: errors.map(({ code, field, message }) => ({ reason: code, field, message })) },
    },
  };
}

function describe({ code, field, message }: Finding): string {
  return `${field ? `${field}: ` : ''}${message} [${code}]`;
}
