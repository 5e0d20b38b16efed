// The webhook's own `admit`, with the allowances that a check of files needs: unknown values and a partial view.

import { type ClusterRepository, isKopiurKind } from '@kopiur/shared/api';
import { inOurGroup, parseInput } from '@kopiur/shared/api/parse';
import { closest } from '@kopiur/shared/api/suggest';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { Path, pathSteps } from '@kopiur/shared/path';
import type { ClusterReader, KubeObject } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { remember } from '@kopiur/shared/remember';
import { API_VERSION } from '@kopiur/shared/resources';
import { admit, admitParsed } from '@kopiur/shared/validate/admit';
import { recordOf } from '../../base/values.ts';
import { setAt, valueAt } from '../input/steps.ts';
import { asObject } from './outside.ts';
import { UNCHECKED } from './references.ts';
import { isVague } from './stand-ins.ts';
import type { Subject, World } from './world.ts';

export async function checkAdmission(subject: Subject, world: World): Promise<Finding[]> {
  const { kind, metadata } = subject.object;
  // The webhook never gets a slip in the API group, so `admit` takes it for the object of another API.
  if (!inOurGroup(subject.object)) return parseInput(subject.object).findings;
  const named = isKopiurKind(kind) && isRecord(metadata) && typeof metadata.name === 'string';
  if (!named || !world.isComplete) return certainFindings(subject, undefined, world);
  const old = await world
    .stored(kind, metadata.name, metadata.namespace)
    .catch((failure) => new Error(messageOf(failure)));
  if (!(old instanceof Error)) return certainFindings(subject, old, world);
  const unchecked = warning(UNCHECKED, Path.root.key('kind'), `It was not checked as an update: ${old.message}`);
  return [unchecked, ...(await certainFindings(subject, undefined, world))];
}

/** Those that hold whatever the unknown fields turn out to be. */
async function certainFindings(subject: Subject, old: KubeObject | undefined, world: World): Promise<Finding[]> {
  const findings = await admitOne(subject.object, old, subject, world);
  if (subject.manifest.unknown.length === 0 || findings.length === 0) return findings;

  let certain = findings;
  for (const trial of otherTrials(subject, old, world)) {
    const again = new Set((await admitOne(trial, old, subject, world)).map(identityOf));
    certain = certain.filter((finding) => again.has(identityOf(finding)));
  }
  return certain;
}

function identityOf({ code, field }: Finding): string {
  return `${code} ${field}`;
}

/** The object with other stand-ins and, for an update, with the values that it has now. */
function otherTrials({ manifest }: Subject, old: KubeObject | undefined, world: World): KubeObject[] {
  const values = ([1, 2] as const).map((trial) => world.standIns.fill(manifest, trial));
  if (old) {
    const unchanged = world.standIns.fill(manifest, 0);
    for (const { steps } of manifest.unknown) setAt(unchanged, steps, valueAt(old, steps) ?? null);
    values.push(unchanged);
  }
  return values.map((value) => asObject(value, world.setting.namespace, manifest));
}

async function admitOne(
  written: KubeObject,
  old: KubeObject | undefined,
  subject: Subject,
  world: World,
): Promise<Finding[]> {
  // An update cannot change the status, and the webhook sees the stored one.
  const request = { object: old?.status ? { ...written, status: old.status } : written, old };
  const cautious = world.once('cautious reader', () => cautiousReader(world));
  const parsed = request.object === subject.object ? subject.parsed : undefined;
  const { findings } = await (parsed ? admitParsed(request, parsed, cautious) : admit(request, cautious));
  const refusals = findings.filter(({ code }) => code === 'tenancy');
  if (refusals.length === 0) return findings;

  const weighed = await Promise.all(refusals.map((refusal) => weighTenancy(refusal, written, subject, world)));
  const standing = weighed.filter((finding) => finding !== undefined);
  if (standing.some(({ severity }) => severity === 'error')) return standing;
  // The refusal ended the request, so the rules after it are still to run.
  const open = world.once('open reader', () => openReader(cautious));
  return [...standing, ...(await admit(request, open)).findings];
}

/** The webhook refuses whatever it cannot see. Here a refusal stands only if it rests on what is known. */
async function weighTenancy(
  refusal: Finding,
  written: KubeObject,
  { object }: Subject,
  world: World,
): Promise<Finding | undefined> {
  const soften = (message: string): Finding => ({ ...refusal, severity: 'warning', message });
  const name = valueAt(written, [...pathSteps(refusal.field), 'name']);
  const namespace = object.metadata.namespace ?? '';
  if (typeof name !== 'string') return refusal;
  const repository = await world.find('ClusterRepository', name);
  if (!repository) {
    if (isVague(name) || world.mayProvide('ClusterRepository', { name, namespace: undefined })) return undefined;
    return world.isComplete ? refusal : absentRepository(refusal, name, world);
  }
  if (isVague(namespace) || world.isUnknown(repository, 'spec', 'allowedNamespaces')) return undefined;
  if (world.assumesNamespace(object)) {
    return soften(
      `This object names no namespace, and ClusterRepository ${quote(name)} admits only some. Pass -n to check the one that it goes to.`,
    );
  }
  return (await lacksLabels(repository, namespace, world))
    ? soften(
        `ClusterRepository ${quote(name)} admits namespaces by label, and those of ${namespace} are not known, so that was not checked. ${SUPPLY_IT}`,
      )
    : refusal;
}

function absentRepository(refusal: Finding, name: string, world: World): Finding {
  const { git } = world.setting;
  const names = world.inputsOf('ClusterRepository').map(({ object }) => object.metadata.name);
  const meant = closest(name, names) ?? (git && names.length <= 3 ? names.join(' or ') : '');
  const hint = meant && `Did you mean ${meant}?`;
  if (git?.isWhole && names.length > 0) {
    const message = `Nothing in git applies a ClusterRepository ${quote(name)} to this cluster, so the webhook refuses this.`;
    return { ...refusal, message: `${message} ${hint || 'Add it, or correct the name.'}` };
  }
  const message = `ClusterRepository ${quote(name)} is not among the inputs, so whether it exists and admits this namespace was not checked.`;
  return { ...refusal, severity: 'warning', message: `${message} ${hint || (git ? 'Add it to git.' : SUPPLY_IT)}` };
}

const SUPPLY_IT = 'Add it to the inputs, or pass --existing or --live.';

/** Whether a selector has to judge a Namespace of which too little is known. */
export async function lacksLabels(repository: ClusterRepository, namespace: string, world: World): Promise<boolean> {
  if (!('selector' in repository.spec.allowedNamespaces)) return false;
  const found = await world.get('Namespace', namespace).catch(() => undefined);
  if (found) return world.isUnknown(found, 'metadata', 'labels');
  return !world.isComplete || world.mayProvide('Namespace', { name: namespace, namespace: undefined });
}

/** Hides a policy whose repositories are unknown. The rules that would compare with them are then skipped. */
function cautiousReader(world: World): ClusterReader {
  const isUnsure = (policy: KubeObject | undefined): boolean =>
    ['repository', 'repositories'].some((field) => world.isUnknown(policy, 'spec', field));
  return {
    list: world.reader.list,
    async get(kind, name, namespace) {
      const found = await world.get(kind, name, namespace);
      return kind === 'SnapshotPolicy' && isUnsure(found) ? undefined : found;
    },
  };
}

/** In this one every ClusterRepository exists and admits every namespace. */
function openReader(reader: ClusterReader): ClusterReader {
  const opened = new Map<string, KubeObject>();
  return {
    list: reader.list,
    async get(kind, name, namespace) {
      const found = await reader.get(kind, name, namespace);
      if (kind !== 'ClusterRepository') return found;
      const neutral = { backend: { gdrive: { folderId: name } }, encryption: { passwordSecretRef: { name } } };
      const spec = { ...neutral, ...recordOf(found?.spec), allowedNamespaces: { all: true } };
      return remember(opened, name, () => ({ apiVersion: API_VERSION, kind, metadata: { name }, ...found, spec }));
    },
  };
}
