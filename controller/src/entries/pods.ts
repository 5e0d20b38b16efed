// The pure builders of a mover's pod, for the CLI. `validate` may load this without a cluster, so it must stay light.
export type { Access } from '../jobs/pod/access.ts';
export { buildJob } from '../jobs/pod/build.ts';
export { type Mover, mergeMover } from '../jobs/pod/mover.ts';
export { idOf, MOVER_UID, mergeSecurity, privilegesOf } from '../jobs/pod/security.ts';
