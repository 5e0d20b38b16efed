// What an app was: its policy, schedules and claims, from the record or by guesses.

import type { MoverSpec, SnapshotPolicySpec, SnapshotScheduleSpec, Source } from '@kopiur/shared/api';
import type { RecordedClaim } from '@kopiur/shared/app-record';
import { quote } from '@kopiur/shared/finding';
import { cap } from '@kopiur/shared/hash';
import { matchesSelector } from '@kopiur/shared/selector';
import { type App, guessClaim, isFiledAt, pathOf, roomFor, type Volume } from './apps.ts';

export interface Recipe {
  policy: Partial<Omit<SnapshotPolicySpec, 'sources'>> & { sources: Partial<Source>[] };
  schedules: { name: string; spec: Partial<Omit<SnapshotScheduleSpec, 'schedule'>> & { schedule: object } }[];
  claims: { claim: RecordedClaim; volume: Volume }[];
  /** What was not recorded, and is made up. */
  guessed: string[];
  notes: string[];
}

const DAILY = 'H H * * *';

export function recordedRecipe(app: App): Recipe | undefined {
  const record = app.volumes.find((volume) => volume.record)?.record;
  if (!record?.policy) return undefined;
  const { sources = [] } = record.policy;
  const recipe: Recipe = {
    policy: { ...record.policy, sources },
    // A schedule that ran several policies becomes one for each, since labels are not recorded.
    schedules: record.schedules.map(({ name, spec: { policySelector, policyRef: _, ...spec } }) => ({
      name: policySelector ? cap(`${app.name}-${name}`) : name,
      spec: { ...spec, schedule: { ...spec.schedule, runOnCreate: undefined } },
    })),
    claims: [],
    guessed: [],
    notes: [],
  };
  const sourceOf = (volume: Volume): Source | undefined => {
    const { name, labels } = volume.record?.claim ?? guessClaim(app, volume);
    const selects = ({ pvcSelector }: Source): boolean =>
      !pvcSelector || !volume.record || matchesSelector(pvcSelector.labelSelector ?? {}, labels);
    return sources.find((source) => isFiledAt(volume, source, { namespace: app.namespace, name }) && selects(source));
  };
  for (const volume of app.volumes) {
    const source = sourceOf(volume);
    if (!source) recipe.notes.push(`The policy no longer backed up ${quote(pathOf(volume))}, so that gets no claim.`);
    else if (!source.nfs) addClaim(recipe, app, volume, source);
  }
  for (const { pvc } of sources) {
    if (pvc && !recipe.claims.some(({ claim }) => claim.name === pvc.name))
      recipe.notes.push(`Claim ${quote(pvc.name)} has no backup here. Create it, or remove it from the policy.`);
  }
  if (record.omitted.length > 0)
    recipe.notes.push(`The policy also had ${record.omitted.join(', ')}, which no backup records. Add that again.`);
  if (record.schedules.some(({ spec }) => spec.schedule.suspend))
    recipe.notes.push('A schedule was suspended at the last backup, and still is. Resume it for backups to go on.');
  if (record.schedules.length === 0) recipe.notes.push('No schedule ran the policy, so none is written.');
  return recipe;
}

/** A policy without retention erases nothing, so no guess costs a backup. */
export function guessedRecipe(app: App): Recipe {
  const recipe: Recipe = {
    policy: { sources: [], copyMethod: 'Direct', mover: moverOf(app) },
    schedules: [{ name: app.name, spec: { schedule: { cron: DAILY } } }],
    claims: [],
    guessed: [
      ...(app.volumes.some(({ record }) => record) ? [] : ['the names, from the identity']),
      'the policy: it reads the live volume, has no hooks, and keeps every backup',
      'the schedule: daily',
    ],
    notes: [],
  };
  for (const volume of app.volumes) {
    const { name } = addClaim(recipe, app, volume);
    const sourcePathOverride = pathOf(volume) === `/pvc/${name}` ? undefined : pathOf(volume);
    recipe.policy.sources.push({ pvc: { name }, sourcePathOverride });
  }
  return recipe;
}

function addClaim(recipe: Recipe, app: App, volume: Volume, source?: Source): RecordedClaim {
  const recorded = volume.record?.claim;
  const base = recorded ?? { ...guessClaim(app, volume), labels: source?.pvcSelector?.labelSelector?.matchLabels };
  const wanted = source?.pvc?.name ?? base.name;
  // Two paths can suggest one name, and two backups must never share a claim.
  const isTaken = !source && recipe.claims.some(({ claim }) => claim.name === wanted);
  const claim = { ...base, name: isTaken ? cap(`${wanted}-${recipe.claims.length}`) : wanted };
  if (!recorded) recipe.guessed.push(`claim ${claim.name}: ${roomFor(volume)}, ReadWriteOnce, the default class`);
  recipe.claims.push({ claim, volume });
  return claim;
}

/** Who the backups ran as, unless that was the default. */
function moverOf({ volumes }: App): MoverSpec | undefined {
  const { uid, gid, fsGroup, src } = volumes[0]?.newest.recorded ?? {};
  if (uid === undefined || src === 'defaults') return undefined;
  const podSecurityContext = { runAsUser: uid, runAsGroup: gid, fsGroup };
  return uid === 0 ? { podSecurityContext, privilegedMode: true } : { podSecurityContext };
}
