// What can be checked of the manual without a cluster.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { kopiur } from '../../cli/src/testing/cli.ts';
import { projectRoot } from '../tools/tools.ts';
import { blocksOf, headingsOf, PAGES, proseOf, read, stepsOf } from './pages.ts';

const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, captured]) => captured);
const linksIn = (text) => captures(text, /\]\((?!https?:)([^)\s]+)\)/g);

describe('links', () => {
  /** As GitHub makes them, apart from the numbers that it gives to repeated headings. */
  const anchorsOf = (page) =>
    headingsOf(page).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

  function resolves(page, link) {
    const [file, anchor] = link.split('#');
    const target = file ? path.join(path.dirname(page), file) : page;
    return existsSync(path.join(projectRoot, target)) && (!anchor || anchorsOf(target).includes(anchor));
  }

  it('each leads to a file and a heading that exist', () => {
    const links = PAGES.flatMap((page) => linksIn(proseOf(page)).map((link) => [page, link]));
    expect(links.length).toBeGreaterThan(200);
    expect(links.filter(([page, link]) => !resolves(page, link)).map((each) => each.join(': '))).toEqual([]);
  });

  it('the README leads to every page', () => {
    const linked = linksIn(read('README.md'));
    expect(PAGES.filter((page) => page !== 'README.md' && !linked.includes(page))).toEqual([]);
  });
});

describe('kopiur command lines', () => {
  function commandLinesOf(page) {
    const inline = captures(proseOf(page), /`([^`]+)`/g).map((text) => text.replaceAll('\n', ' '));
    const fenced = blocksOf(page).map(({ text }) => text.replaceAll('\\\n', ' '));
    const command = /(?:^|\$ |run: |<\(|&& +|\| )(?:kubectl )?kopiur ((?:(?! [|#&>])[^\n)])+)/gm;
    return [...inline, ...fenced].flatMap((text) => captures(text, command));
  }

  /** What the help does not know of a command line. A word in capitals stands for any, and `a|b` for both. */
  async function unknownIn([word, ...rest], command = []) {
    const { stdout: help } = await kopiur([...command, '--help']);
    const subcommands = captures(help.split(/^Commands:$/m)[1] ?? '', /^ {2}([a-z]\S*)/gm);
    if (subcommands.length > 0 && /^[a-z]/.test(word ?? '')) {
      const unknown = word
        .split('|')
        .map((each) => (subcommands.includes(each) ? unknownIn(rest, [...command, each]) : each));
      return (await Promise.all(unknown)).flat();
    }
    const flags = captures(help, /^ {2}(-\S+(?: --\S+)?)/gm).flatMap((names) => names.split(', '));
    return captures([word, ...rest].join(' '), /(?:^| )\[?(--?[a-zA-Z][\w-]*)/g).filter(
      (flag) => !flags.includes(flag),
    );
  }

  it('each names a command and flags that exist', async () => {
    const lines = [...new Set(PAGES.flatMap(commandLinesOf))];
    expect(lines.length).toBeGreaterThan(60);
    const wrong = [];
    for (const line of lines) {
      const unknown = await unknownIn(line.trim().split(/ +/));
      if (unknown.length > 0) wrong.push(`kopiur ${line}: ${unknown.join(', ')}`);
    }
    expect(wrong).toEqual([]);
  });
});

describe('the task pages', () => {
  const pages = linksIn(read('README.md').split('### Tasks')[1].split('###')[0]);
  const scenarios = readdirSync(path.join(projectRoot, 'test/e2e')).filter((name) => /^manual.*\.test\.ts$/.test(name));
  const followed = scenarios.flatMap((name) => captures(read(`test/e2e/${name}`), /\.follow\('(.+?)'/g));

  /** `<!-- not run: WHY -->`, or `<!-- run by TEST -->` for a test that reads the page itself. */
  function isExplained(page, mark = '') {
    const test = /^run by (\S+)$/.exec(mark)?.[1];
    return test ? read(test).includes(page) : /^not run: \S/.test(mark);
  }

  it('include every page that a scenario follows', () => {
    expect(followed).toContain('docs/getting-started.md');
    expect(pages).toEqual(expect.arrayContaining(followed));
  });

  it.each(pages)('%s has no block that is neither run nor marked', (page) => {
    const run = followed.includes(page) ? stepsOf(page).map(({ text }) => text) : [];
    expect(blocksOf(page).filter(({ text, mark }) => !run.includes(text) && !isExplained(page, mark))).toEqual([]);
  });
});
