import * as v from 'valibot';
import { error, type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isRecord } from '../base/record.ts';
import { remember } from '../base/remember.ts';
import type { KubeObject } from '../kube/reader.ts';
import { API_VERSION, GROUP } from '../kube/resources.ts';
import { freeForm, int, list, map, object, optional, optionals, type Schema, string } from './build.ts';
import { toFinding } from './issues.ts';
import { isKopiurKind, KOPIUR_KINDS, type KopiurKind, type KopiurObject, kinds, type ObjectOf } from './kinds.ts';
import { type Shape, shapeOf } from './shape.ts';
import { notAnOption, tidy } from './tidy.ts';

const RETIRED_KINDS = new Map([
  ['BackupConfig', 'SnapshotPolicy'],
  ['Backup', 'Snapshot'],
  ['BackupSchedule', 'SnapshotSchedule'],
]);

const Metadata = object({
  ...optionals(string, 'name', 'generateName', 'namespace', 'uid', 'resourceVersion', 'selfLink'),
  ...optionals(string, 'creationTimestamp', 'deletionTimestamp'),
  ...optionals(int, 'generation', 'deletionGracePeriodSeconds'),
  ...optionals(map(string), 'labels', 'annotations'),
  ...optionals(list(freeForm), 'ownerReferences', 'managedFields'),
  finalizers: optional(list(string)),
});

const manifests = new Map<KopiurKind, Schema<{ metadata: { name?: string | undefined } }>>();

/** The schema of a manifest as a user writes it. Its status is read apart, and leniently. */
export function manifestSchema(kind: KopiurKind): Schema<{ metadata: { name?: string | undefined } }> {
  return remember(manifests, kind, () =>
    object({
      apiVersion: string,
      kind: string,
      metadata: Metadata,
      spec: kinds[kind].spec,
      status: v.optional(v.unknown()),
    }),
  );
}

export function manifestShape(kind: KopiurKind): Shape {
  return shapeOf(manifestSchema(kind));
}

/** Whether a manifest means to be one of ours, even with a wrong version or kind. */
export function inOurGroup({ apiVersion }: { apiVersion?: unknown }): boolean {
  return typeof apiVersion === 'string' && (apiVersion === API_VERSION || apiVersion.split('/')[0] === GROUP);
}

export interface ParsedInput {
  /** Present if the manifest decodes well enough for the rules to run, even beside findings. */
  object?: KopiurObject;
  findings: Finding[];
}

/**
 * Reads a manifest that a user wrote, and reports everything in it that does not fit the schema.
 *
 * @example
 * const { object, findings } = parseInput(JSON.parse(text));
 */
export function parseInput(value: unknown): ParsedInput {
  if (!isRecord(value))
    return { findings: [error('schema-type', Path.root, 'is not an object. Write a Kubernetes manifest.')] };
  const { kind } = value;
  if (!isKopiurKind(kind)) return { findings: [unknownKind(kind)] };
  const findings: Finding[] = [];
  if (value.apiVersion !== API_VERSION) {
    findings.push(error('schema-api-version', Path.root.key('apiVersion'), `must be ${API_VERSION}. Write that.`));
  }
  const schema = manifestSchema(kind);
  const shape = shapeOf(schema);
  const whole = { ...value, apiVersion: API_VERSION, spec: value.spec ?? {} };
  const parsed = v.safeParse(schema, tidy(shape, whole, { at: Path.root, findings, root: shape }));
  const issues = (parsed.issues ?? []).slice(0, 200).map((issue) => toFinding(issue));
  const all = [...findings, ...issues];
  if (!parsed.typed || issues.some(({ code }) => code === 'schema-exactly-one')) return { findings: all };
  const metadata = { ...parsed.output.metadata, name: parsed.output.metadata.name ?? '' };
  const result = { ...parsed.output, metadata, status: readableStatus(kind, value.status) };
  // It was parsed with the schemas of its own kind.
  return { object: result as KopiurObject, findings: all };
}

/** Leaves out only the fields that do not decode, so that one odd condition cannot hide an origin or a history. */
function readableStatus(kind: KopiurKind, value: unknown): unknown {
  if (value === undefined) return undefined;
  const schema: Schema<unknown> = kinds[kind].status;
  const status = tidy(shapeOf(schema), value);
  if (!isRecord(status)) return undefined;
  const whole = v.safeParse(schema, status);
  if (whole.success) return whole.output;
  const broken = new Set(whole.issues.map(({ path }) => path?.[0].key));
  return v.parse(schema, Object.fromEntries(Object.entries(status).filter(([key]) => !broken.has(key))));
}

function unknownKind(kind: unknown): Finding {
  const at = Path.root.key('kind');
  if (typeof kind !== 'string')
    return error('schema-required', at, `is required. Write one of ${KOPIUR_KINDS.join(', ')}.`);
  const renamed = RETIRED_KINDS.get(kind);
  if (renamed)
    return error('schema-retired-field', at, `${quote(kind)} is a retired spelling. In its place write ${renamed}.`);
  return error('schema-kind', at, notAnOption(kind, KOPIUR_KINDS));
}

/** Reads an object from the API server. Unknown keys, and unknown phases, origins and access modes, are no obstacle. */
export function parseStored<Kind extends KopiurKind>(
  kind: Kind,
  stored: KubeObject,
): { object: ObjectOf<Kind> } | { problem: string } {
  const schemas: { spec: Schema<unknown>; status: Schema<unknown> } = kinds[kind];
  const spec = v.safeParse(schemas.spec, tidy(shapeOf(schemas.spec), stored.spec ?? {}));
  if (!spec.success) return { problem: describe(spec.issues[0], Path.spec) };
  const status = stored.status ? v.safeParse(schemas.status, tidy(shapeOf(schemas.status), stored.status)) : undefined;
  if (status?.success === false) return { problem: describe(status.issues[0], Path.root.key('status')) };
  const result = {
    apiVersion: API_VERSION,
    kind,
    metadata: stored.metadata,
    spec: spec.output,
    status: status?.output,
  };
  // It was parsed with the schemas of its own kind.
  return { object: result as ObjectOf<Kind> };
}

function describe(issue: v.GenericIssue, base: Path): string {
  const { field, message } = toFinding(issue, base);
  return `${field} ${message}`;
}
