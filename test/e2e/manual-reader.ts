// Someone who follows the manual: saves its YAML and runs its commands, in one folder and one shell.
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { BUSYBOX, IMAGE } from '../cluster/images.ts';
import { clusterPath, S3_ENDPOINT } from '../cluster/layout.ts';
import { s3Keys } from '../cluster/minio.ts';
import { read, stepsOf } from '../conformance/pages.ts';
import { projectRoot } from '../tools/tools.ts';

/** All that differs between the pages and what is run. */
function editsFor(s) {
  return [
    [/\bdemo\b/g, s.namespace],
    ['your-password', s.password],
    ['your-key-id', s3Keys.AWS_ACCESS_KEY_ID],
    ['your-secret-key', s3Keys.AWS_SECRET_ACCESS_KEY],
    ['your-bucket', s.bucket],
    ['endpoint: s3.example.com', `endpoint: ${S3_ENDPOINT}\n      tls: {disableTls: true}`],
    ['--endpoint=s3.example.com', `--endpoint=${S3_ENDPOINT} --disable-tls`],
    ['registry.example.com/kopiur-ts', IMAGE.repository],
    [/image\.tag=\S+/g, `image.tag=${IMAGE.tag}`],
    [/busybox:\S+/g, BUSYBOX],
    // An hourly slot could fall between two steps.
    ['H * * * *', '0 0 29 2 *'],
  ];
}

/** For a command that would otherwise meet what other scenarios have broken on purpose. */
export const inOwnNamespace = (s) => [[/ -A\b/g, ` -n ${s.namespace}`]];

export async function openReader(s, ownEdits = []) {
  const at = (...names) => clusterPath('readers', s.namespace, ...names);
  const edit = (text, more = []) =>
    [...editsFor(s), ...ownEdits, ...more].reduce((edited, [from, to]) => edited.replaceAll(from, to), text);

  await mkdir(at('deploy/examples'), { recursive: true });
  for (const name of ['crds', 'deploy/chart']) await symlink(path.join(projectRoot, name), at(name));
  for (const name of ['deploy/examples/app.yaml', 'deploy/examples/wiki.yaml'])
    await writeFile(at(name), edit(read(name)));
  await writeFile(at('variables'), '');

  /** Passes go on meanwhile, and variables last from one script to the next. */
  async function sh(script) {
    const env = { HOME: at(), KUBECONFIG: clusterPath('kubeconfig'), KOPIA_CHECK_FOR_UPDATES: 'false' };
    const lines = ['set -ea -o pipefail', '. ./variables', script, 'export -p > variables'];
    const shell = execa('bash', ['-c', lines.join('\n')], { cwd: at(), env, stdin: 'ignore', timeout: 360_000 });
    let hasEnded = false;
    shell.catch(() => {}).then(() => (hasEnded = true));
    await s.until(script, () => hasEnded);
    return (await shell).stdout;
  }

  /** A line before `&&` that fails would not end the script, hence the look at the block's own status. */
  async function run(steps, more) {
    const printed = [];
    for (const { file, text } of steps) {
      if (file) await writeFile(at(file), edit(text, more));
      else printed.push(await sh(`${edit(text, more)}[ $? = 0 ]`));
    }
    return printed.join('\n');
  }

  return {
    sh: (script) => sh(edit(script)),
    file: (name) => readFile(at(name), 'utf8'),

    /**
     * Runs every step of a page, in order. `around` may have a function for a heading, to set the scene and to check the
     * outcome. That gets `run(edits?)`, which runs the steps under the heading and gives what they printed.
     */
    async follow(page, around = {}) {
      const steps = stepsOf(page);
      const headings = [...new Set(steps.map(({ heading }) => heading))];
      expect(headings, `the headings of ${page}`).toEqual(expect.arrayContaining(Object.keys(around)));
      for (const heading of headings) {
        const section = steps.filter((step) => step.heading === heading);
        let hasRun = false;
        const runSection = (more) => {
          hasRun = true;
          return run(section, more);
        };
        await (around[heading] ? around[heading](runSection) : runSection());
        expect(hasRun, `${page}: ${heading}`).toBe(true);
      }
    },
  };
}
