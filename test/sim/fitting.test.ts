import { fanOut } from '@kopiur/shared/fan-out';
import { isLabelValue, isObjectName } from '@kopiur/shared/labels';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { boundClaim, policy } from '../../controller/src/testing/objects.ts';
import { everyKindNamed, namesBy } from './fitting.ts';
import { simulate } from './simulation.ts';

/** Full of dots and dashes, since a name that is cut must not end in one. */
const stem = fc
  .array(fc.constantFrom('a', '.a', '-a', '--a'), { minLength: 253, maxLength: 253 })
  .map((parts) => parts.join(''));
const length = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 200, max: 252 }));
const names = fc
  .array(fc.tuple(stem, length), { minLength: 7, maxLength: 7 })
  .map((drawn) => namesBy((most, index) => `${drawn[index][0].slice(0, Math.min(most, drawn[index][1]) - 1)}z`));

it('makes only names and labels that Kubernetes takes, whatever the objects are called', { timeout: 600_000 }, () =>
  fc.assert(
    fc.asyncProperty(
      names,
      async (drawn) => void (await simulate('names', (sim) => everyKindNamed(sim, drawn), { crash: {} })),
    ),
    { numRuns: Number(process.env.SIM_NAMES ?? 3), endOnFailure: true },
  ),
);

it("gives a slot's Snapshots and groups names of their own that fit", () => {
  const check = (drawn) => {
    const spec = {
      repositories: [{ name: drawn.repository }, { name: drawn.copy }],
      sources: [{ pvcSelector: {} }],
      copyMethod: 'Snapshot',
      groupBy: 'VolumeGroupSnapshot',
    };
    const claims = [boundClaim(drawn.claim), boundClaim(drawn.restore)];
    const { children } = fanOut(
      policy(spec, { metadata: { name: drawn.policy } }),
      claims,
      `${drawn.schedule}-20260302100000`,
    );
    const groups = children.map((child) => child.spec.source.group.volumeGroupSnapshotName);
    const made = new Set([...children.map(({ name }) => name), ...groups]);
    expect([...made].filter((name) => isObjectName(name) && isLabelValue(name))).toHaveLength(6);
  };
  fc.assert(fc.property(names, check), { numRuns: 100 });
});
