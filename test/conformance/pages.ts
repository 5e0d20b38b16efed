// The manual, as the tests read it.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from '../tools/tools.ts';

const FENCE = /^(?: *<!-- (?<mark>.*) -->\n)?(?<indent> *)```(?<language>\w*)\n(?<body>[\s\S]*?)^\k<indent>```$/gm;
const HEADING = /^#+ (?<heading>.*)$/gm;

export const read = (file) => readFileSync(path.join(projectRoot, file), 'utf8');
export const PAGES = [
  'README.md',
  ...readdirSync(path.join(projectRoot, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

export const proseOf = (page) => read(page).replace(FENCE, '');
export const headingsOf = (page) => [...proseOf(page).matchAll(HEADING)].map(({ groups }) => groups.heading);

/** The fenced blocks in their order. `mark` is the comment on the line above one, if there is any. */
export function blocksOf(page) {
  const blocks = [];
  let heading;
  for (const { groups } of read(page).matchAll(new RegExp(`${FENCE.source}|${HEADING.source}`, 'gm'))) {
    const { mark, indent, language, body } = groups;
    if (groups.heading) heading = groups.heading;
    else blocks.push({ heading, mark, language, text: body.replace(new RegExp(`^${indent}`, 'gm'), '') });
  }
  return blocks;
}

/** What a reader runs or saves: every `sh` block without a mark, and YAML that begins with the name of its file. */
export function stepsOf(page) {
  return blocksOf(page)
    .map((block) => ({ ...block, file: /^# (\S+\.yaml)\n/.exec(block.text)?.[1] }))
    .filter(({ mark, language, file }) => !mark && (language === 'sh' || file));
}
