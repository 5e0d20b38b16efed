import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { resources } from '@kopiur/shared/resources';
import { stringify } from 'yaml';
import { VERSION } from './catalog.ts';
import { crdOf } from './crd.ts';
import { editorSchema, unrenderedSchema } from './editor.ts';
import { fieldReference } from './field-reference.ts';
import { reasonReference } from './reason-reference.ts';

const NOTICE = 'Generated from shared/src/api by `npm run generate`. Do not edit.';

/** Everything that is generated, by its path from the top of the project. */
export function generatedFiles(): Map<string, string> {
  const files = new Map<string, string>();
  for (const kind of KOPIUR_KINDS) {
    // kubectl reads YAML 1.1, in which more words need quotes.
    const yaml = stringify(crdOf(kind), { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });
    // The chart gets copies, because npm leaves symbolic links out of a package.
    for (const folder of ['crds', 'deploy/chart/crds']) {
      files.set(`${folder}/${resources[kind].plural}.yaml`, `# ${NOTICE}\n---\n${yaml}`);
    }
    const name = `${kind.toLowerCase()}_${VERSION}.json`;
    files.set(`crds/schemas/${name}`, json(editorSchema(kind)));
    files.set(`crds/schemas/unrendered/${name}`, json(unrenderedSchema(kind)));
  }
  files.set('docs/fields.md', `<!-- ${NOTICE} -->\n\n${fieldReference()}`);
  return files.set('docs/reasons.md', `<!-- ${NOTICE} -->\n\n${reasonReference()}`);
}

/** On one line: only programs read these, and a change is reviewed in the CRDs. */
function json(schema: object): string {
  return `${JSON.stringify({ $comment: NOTICE, ...schema })}\n`;
}
