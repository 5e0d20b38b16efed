// The API server as a simulated pass meets it: requests fail, answers are lost, lists break off and hints mislead.
import { labels } from '@kopiur/shared/names';
import { ApiError } from '../../controller/src/kube/api.ts';

class Killed extends Error {}

/** A `changesSince` for all passes of a simulation. A change that is lost is never told: only a full read finds it. */
export function faultyHints(sim) {
  const lost = new WeakSet();
  let last = [];
  return async (kind, version, namespace) => {
    if (sim.mishap('the hints expire')) sim.api.forgetChanges();
    const told = (await sim.api.changesSince(kind, version, namespace)).filter((change) => !lost.has(change));
    if (told.length > 0 && sim.mishap('a hint is lost')) {
      for (const change of told) lost.add(change);
      return [];
    }
    if (told.length > 0 && sim.mishap('a hint is cut short')) return told.slice(0, sim.choose([...told.keys()]));
    const repeated = sim.mishap('a hint is repeated') ? last : [];
    if (told.length > 0) last = told;
    return [...repeated, ...told];
  };
}

/** The `Api` of one pass. Once `signal` says that it is killed, nothing gets through: not even the release of the Lease. */
export function faultyApi(sim, { signal, hints, step, beforeWrite, afterWrite, onStatus }) {
  const { api } = sim;
  const alive = () => {
    if (signal.aborted) throw new Killed('killed');
  };
  const read =
    (call) =>
    async (...args) => {
      // A pass that overlaps must not act in the middle of a step, where real time would decide the order.
      await step();
      alive();
      if (sim.mishap('a request fails')) throw new ApiError(sim.choose([0, 429, 500]), 'the API server is unwell');
      return call(...args);
    };
  const write = (verb) =>
    read(async (target, ...rest) => {
      if (target.kind !== 'Lease') sim.journal?.push([verb, target, ...rest]);
      // Events decide nothing, and the Lease has tests of its own.
      if (target.kind === 'Event') return target;
      if (target.kind === 'Lease') return api[verb](target, ...rest);
      beforeWrite();
      alive();
      if (verb !== 'create' && sim.mishap('a write conflicts')) throw new ApiError(409, 'the object has been modified');
      if (verb === 'create') sim.admit?.(target);
      const written = api[verb](target, ...rest);
      afterWrite();
      const answer = await written;
      if (rest[1] === 'status') onStatus(answer);
      if (verb === 'create' && target.metadata.labels?.[labels.schedule]) sim.slots.push(target.metadata.name);
      alive();
      if (sim.mishap('an answer is lost')) throw new ApiError(0, 'timed out');
      return answer;
    });
  return {
    get: read((...args) => api.get(...args)),
    logs: read((...args) => api.logs(...args)),
    latestVersion: read((...args) => api.latestVersion(...args)),
    changesSince: read(hints),
    rehearse: read((...args) => api.rehearse(...args)),
    create: write('create'),
    patch: write('patch'),
    delete: write('delete'),
    async *pages(...args) {
      await step();
      alive();
      for await (const page of api.pages(...args)) {
        yield page.slice(0, 2);
        if (sim.mishap('a list page fails')) throw new ApiError(410, 'the list has expired');
        yield page.slice(2);
      }
    },
  };
}
