import { annotations } from '@kopiur/shared/names';

export const HOUR = 3600;

/** The names of the Jobs that have not ended. */
export function running(world) {
  return world.all('Job').flatMap(({ metadata, status }) => (status?.conditions ? [] : [metadata.name]));
}

export function failed(message = 'The storage is down.') {
  return { ok: false, failure: { kopiaErrorClass: 'RepositoryUnavailable', message, retryRecommended: true } };
}

/** Runs a pass, which must leave one Job running. Ends that with `result`, runs another, and returns the Job. */
export async function finishRun(world, result = { ok: true }) {
  await world.pass();
  const names = running(world);
  if (names.length !== 1) throw new Error(`Not one Job is running, but: [${names}]`);
  const { namespace } = world.all('Job').find(({ metadata }) => metadata.name === names[0]).metadata;
  const run = { name: names[0], order: world.order(names[0], namespace), job: world.get('Job', names[0], namespace) };
  await world.finishJob(run.name, result, { namespace });
  await world.pass();
  return run;
}

export function requestRun(world, kind, name, time, mode = null) {
  world.edit(kind, name, {
    metadata: { annotations: { [annotations.runRequested]: time, [annotations.runMode]: mode } },
  });
}
