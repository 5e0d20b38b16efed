// The rules of Maintenance.
import type { Maintenance } from '../api/index.ts';
import { Path } from '../base/path.ts';
import { cacheCapacity } from './cache.ts';
import { failurePolicy, mover } from './movers.ts';
import { identityComponent } from './policies.ts';
import type { KindRules } from './rule.ts';
import { jitterMax, jitterSyntax, maintenanceSchedule, runAnnotations, SCHEDULE } from './schedules.ts';
import { tenancy } from './tenancy.ts';
import { REPOSITORY, repositoryRef } from './values.ts';

const ALIASES = Path.spec.key('ownership', 'ownerAliases');

export const maintenanceRules: KindRules<Maintenance> = {
  // `ownership.owner` goes unchecked, because stored objects hold any text there.
  shared: ({ spec }) => [
    ...repositoryRef(spec.repository, REPOSITORY),
    ...(spec.ownership.ownerAliases ?? []).flatMap((alias, index) =>
      identityComponent('owner-aliases', alias, ALIASES.index(index)),
    ),
    ...maintenanceSchedule(spec.schedule, SCHEDULE),
    ...mover(spec.mover, 'maintenance'),
    ...failurePolicy(spec.failurePolicy),
  ],
  admission: ({ object: { spec } }) => [
    ...(['quick', 'full'] as const).flatMap((mode) => [
      ...jitterSyntax(spec.schedule[mode], SCHEDULE.key(mode)),
      ...jitterMax(spec.schedule[mode], SCHEDULE.key(mode)),
    ]),
    ...cacheCapacity(spec.mover),
  ],
  later: [
    ({ object }) => runAnnotations(object),
    (review) => tenancy(review, review.object.spec.repository, REPOSITORY),
  ],
};
