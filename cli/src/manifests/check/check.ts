// Runs the schema and rule layers over every input.
import { type AnyRepository, isKopiurKind, type KopiurObject, type Restore } from '@kopiur/shared/api';
import type { Finding } from '@kopiur/shared/finding';
import { pathSteps } from '@kopiur/shared/path';
import { layerOf } from '@kopiur/shared/validate/admit';
import type { Layer } from '../../report/formats.ts';
import { isOurs, type UnknownField } from '../input/manifest.ts';
import type { Problem } from '../input/problem.ts';
import { startsWith, valueAt } from '../input/steps.ts';
import { checkAdmission } from './admission.ts';
import { checkAccess, checkKeys } from './credentials.ts';
import { checkCopyable, checkFillable } from './local-path.ts';
import { checkDuplicate, checkMetadata } from './metadata.ts';
import { checkClaim, checkClaimed, checkScheduled, checkSelects } from './pairs.ts';
import { checkReferences, PROVIDER_CODES, UNCHECKED } from './references.ts';
import { checkDerivedTenancy, checkMaintenanceNamespace, repositoriesUsedBy } from './repositories.ts';
import type { Subject, World } from './world.ts';

export interface CheckOptions {
  admissionOnly?: boolean | undefined;
  /** Secrets, claims, classes and namespaces must exist. */
  live?: boolean | undefined;
}

export async function checkAll(world: World, options: CheckOptions): Promise<Problem[]> {
  const problems: Problem[] = [];
  const claims = new Set(options.admissionOnly ? [] : world.inputsOf('PersistentVolumeClaim'));
  for (const subject of world.subjects) {
    const { manifest } = subject;
    const findings = isOurs(manifest)
      ? await checkOurs(subject, world, options)
      : claims.has(subject)
        ? [...(await checkClaim(subject.object, world)), ...(await checkFillable(subject.object, world))]
        : [];
    for (const finding of findings) {
      if (manifest.unknown.some((unknown) => dependsOn(finding, unknown))) continue;
      const message = world.standIns.restore(finding.message);
      problems.push({ ...finding, ...rank(finding, options), message, document: manifest.document, manifest });
    }
  }
  return problems;
}

async function checkOurs(subject: Subject, world: World, { admissionOnly }: CheckOptions): Promise<Finding[]> {
  const admission = await checkAdmission(subject, world);
  if (admissionOnly) return admission;
  const { kind } = subject.object;
  const object = isKopiurKind(kind) ? world.parse(kind, subject.object) : undefined;
  return [
    ...withoutEchoes(admission, subject),
    ...checkMetadata(subject),
    ...checkDuplicate(subject, world),
    ...(object ? await checkTogether(object, world) : []),
  ];
}

/** What is valid one by one and fails together. */
async function checkTogether(object: KopiurObject, world: World): Promise<Finding[]> {
  const findings = [...(await checkReferences(object, world)), ...(await checkKeys(object, world))];
  const uses = await repositoriesUsedBy(object, world);
  for (const use of uses) findings.push(...(await checkAccess(object, use, world)));
  switch (object.kind) {
    case 'ClusterRepository':
      return [...findings, ...(await checkMaintenanceNamespace(object, world))];
    case 'SnapshotPolicy':
      return [...findings, ...(await checkScheduled(object, world)), ...(await checkCopyable(object, world))];
    case 'SnapshotSchedule':
      return [...findings, ...(await checkSelects(object, world))];
    case 'Restore':
      return [
        ...findings,
        ...(uses[0] ? await checkDerivedTenancy(object, uses[0], world) : []),
        ...(await checkClaimed(object, world)),
        ...(await checkOwner(object, uses[0]?.repository, world)),
      ];
    case 'Repository':
    case 'Snapshot':
    case 'Maintenance':
    case 'RepositoryReplication':
    case 'SnapshotReplication':
      return findings;
  }
}

/** Only a Restore with a `mover` sets a uid, and that check loads the builders of pods. */
async function checkOwner(restore: Restore, repository: AnyRepository | undefined, world: World): Promise<Finding[]> {
  if (!restore.spec.mover) return [];
  const { checkRestoreOwner } = await world.once('restore-owner', () => import('./restore-owner.ts'));
  return checkRestoreOwner(restore, repository, world);
}

function rank({ code, severity }: Finding, { live }: CheckOptions): { layer: Layer; severity: Finding['severity'] } {
  if (live && PROVIDER_CODES.has(code)) return { layer: 'provider', severity: 'error' };
  return { layer: code === UNCHECKED ? 'provider' : layerOf({ code }), severity };
}

const ABOUT_THE_KEY = new Set(['schema-unknown-field', 'schema-retired-field']);

/** Whether a finding is about the stand-in, and not about what was written. */
function dependsOn({ code, field }: Finding, { steps, inKey }: UnknownField): boolean {
  const at = pathSteps(field);
  const parent = steps.slice(0, -1);
  if (inKey) return startsWith(at, parent);
  if (startsWith(at, steps)) return at.length > steps.length || !ABOUT_THE_KEY.has(code);
  // A rule about a reference as a whole depends on each of its parts.
  const isPart = ['name', 'namespace', 'kind'].includes(String(steps.at(-1)));
  return (
    isPart &&
    at.length === parent.length &&
    startsWith(at, parent) &&
    layerOf({ code }) === 'rules' &&
    code !== 'tenancy'
  );
}

/** A misplaced key also leaves its right place empty. That is one mistake, and the finding with the fix tells it. */
function withoutEchoes(findings: Finding[], { object }: Subject): Finding[] {
  if (findings.length === 0) return findings;
  const rightPlaces = findings.flatMap(({ code, field, message }) => {
    const named = ABOUT_THE_KEY.has(code) && /(?:Did you mean|In its place write) ([\w.]+)[?.]$/.exec(message)?.[1];
    if (!named) return [];
    return [named.includes('.') ? pathSteps(named) : [...pathSteps(field).slice(0, -1), named]];
  });
  return findings.filter(({ field }) => {
    const at = pathSteps(field);
    return !rightPlaces.some((place) => startsWith(place, at)) || valueAt(object, at) !== undefined;
  });
}
