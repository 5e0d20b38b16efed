import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { SCHEMA_REVISION } from '@kopiur/shared/api/revision';
import { h8 } from '@kopiur/shared/hash';
import { expect, it } from 'vitest';
import { crdOf } from './crd.ts';

/** A digest of the paths of all fields, for each revision in turn. Add to it, and never change one. */
const REVISIONS = ['4e999b4c', '067afcac'];

function fieldsOf({ properties = {}, items, additionalProperties }, at) {
  const inner = items ?? additionalProperties;
  return [
    ...Object.entries(properties).flatMap(([name, node]) => [`${at}.${name}`, ...fieldsOf(node, `${at}.${name}`)]),
    ...(inner ? fieldsOf(inner, `${at}.*`) : []),
  ];
}

it('has a new revision for each change of its fields', () => {
  const fields = KOPIUR_KINDS.flatMap((kind) => fieldsOf(crdOf(kind).spec.versions[0].schema.openAPIV3Schema, kind));
  expect(h8(fields.sort().join()), 'raise SCHEMA_REVISION, and add the new digest').toBe(
    REVISIONS[SCHEMA_REVISION - 1],
  );
});
