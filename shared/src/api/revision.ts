import { GROUP } from '../kube/resources.ts';

/** On each CRD. A pass refuses to work with an older one, which would drop its fields without a word. */
export const REVISION_ANNOTATION = `${GROUP}/schema-revision`;

/** Raise it whenever a schema gains a field. */
export const SCHEMA_REVISION = 2;
