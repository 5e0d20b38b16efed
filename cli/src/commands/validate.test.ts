// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
import { chmodSync, symlinkSync, truncateSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readYaml } from '../manifests/input/yaml.ts';
import { folderWith, kopiur } from '../testing/cli.ts';
import { API, object, repository, secret, stream, validate } from '../testing/manifests.ts';

const MISTAKE = `# née\napiVersion: ${API}\nkind: Snapshot\nmetadata:\n  name: once\nspec:\n  deletionPolicy: Retian\n`;
const check = (stdin, ...args) => kopiur(['validate', '-f', '-', ...args], { stdin });
const findingsIn = async (...args) => JSON.parse((await kopiur(['validate', '-o', 'json', ...args])).stdout).findings;

describe('reports', () => {
  it('show the place, the line with a caret, the field, why and the fix', async () => {
    expect(await check(MISTAKE, '-n', 'shop')).toMatchObject({
      exitCode: 1,
      stdout: `<stdin>:7:19: error: spec.deletionPolicy: "Retian" is not one of Delete, Retain, Orphan. Did you mean Retain?
  7 |   deletionPolicy: Retian
    |                   ^
  = Snapshot shop/once, schema layer, schema-enum

1 Kopiur object checked: 1 error, 0 warnings.
`,
    });
  });

  it('have colour only on a terminal', async () => {
    const onTerminal = async (env) =>
      (await kopiur(['validate', '-f', '-'], { stdin: MISTAKE, isTTY: true, env })).stdout;
    expect(await onTerminal({})).toContain('\x1b[31merror:');
    expect(await onTerminal({ NO_COLOR: '1' })).not.toContain('\x1b');
  });

  it('come as JSON and as annotations', async () => {
    const file = folderWith({ 'a,b.yaml': MISTAKE })('a,b.yaml');
    expect(await findingsIn('-f', file)).toEqual([
      {
        severity: 'error',
        layer: 'schema',
        code: 'schema-enum',
        field: 'spec.deletionPolicy',
        message: expect.any(String),
        file,
        line: 7,
        column: 19,
        kind: 'Snapshot',
        namespace: 'default',
        name: 'once',
      },
    ]);
    expect((await kopiur(['validate', file, '-o', 'github'])).stdout).toMatch(
      /^::error file=\S+a%2Cb\.yaml,line=7,col=19,title=[^:]+::spec\.deletionPolicy: /,
    );
  });

  it.each(['text', 'json', 'github'])("keep users' text inert in %s", async (format) => {
    const evil = '\x1b[2J\x9b\u202e\n::add-mask::x ##[error]y';
    const file = folderWith({
      [`${evil}.yaml`]: JSON.stringify(repository({ [evil]: 1 }, { name: evil })).replace(/[\x9b]/g, '\\u009b'),
    })();
    const { stdout } = await kopiur(['validate', file, '-o', format]);
    expect(stdout).toContain('add-mask');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]|##\[/u);
    expect(stdout).not.toMatch(/^\s*::add-mask/m);
  });

  it.each([
    ['a syntax error', 'kind: Secret\nstringData:\n  a: *hunter2\n'],
    ['a repeated key', 'kind: Secret\nstringData:\n  a: hunter2\n  a: hunter2\n'],
    ['a mistake on the same line', JSON.stringify({ kind: 'List', items: [secret(), repository({ x: 1 })] })],
  ])("never show a Secret's lines: %s", async (_, text) => {
    const { stdout } = await check(text);
    expect(stdout).toMatch(/^<stdin>:\d+/);
    expect(stdout).not.toContain('hunter2');
  });
});

describe('input', () => {
  const utf16 = Buffer.from(`\ufeff${MISTAKE.replaceAll('\n', '\r\n')}`, 'utf16le');

  it.each([
    ['a BOM and CRLF', `\ufeff${MISTAKE.replaceAll('\n', '\r\n')}`],
    ['CR alone', MISTAKE.replaceAll('\n', '\r')],
    ['UTF-16LE', utf16],
    ['UTF-16BE', Buffer.from(utf16).swap16()],
    ['Latin-1 in a comment', Buffer.from(MISTAKE, 'latin1')],
    ['no last line break', MISTAKE.trimEnd()],
  ])('gives the same result with %s', async (_, content) => {
    expect((await check(content)).stdout).toBe((await check(MISTAKE)).stdout);
  });

  it.each(['utf8', 'utf16le'] as const)('takes a value that holds U+FFFD, in %s', async (encoding) => {
    const text = `\ufeff${stream(repository({}, { annotations: { note: 'n\ufffde' } }))}`;
    const { exitCode, stdout } = await kopiur([
      'render',
      '-o',
      'json',
      folderWith({ 'a.yaml': Buffer.from(text, encoding) })(),
    ]);
    expect(exitCode).toBe(0);
    expect(JSON.parse(stdout).items[0].metadata.annotations.note).toBe('n\ufffde');
  });

  it('walks folders once, and passes over hidden ones and other files', async () => {
    const at = folderWith({
      'b/x.YML': MISTAKE,
      'a.json': JSON.stringify(repository({ x: 1 })),
      '.git/y.yaml': '[',
      'notes.txt': '[',
      'patch.yaml': '- op: add\n',
      'values.yaml': 'replicas: 1\n',
    });
    symlinkSync(at(), at('b/loop'));
    expect((await findingsIn('-f', at(), '-f', at('a.json'))).map(({ file }) => file)).toEqual([
      at('a.json'),
      at('b/x.YML'),
    ]);
  });

  it('finds the place inside a List, and goes on after a broken document', async () => {
    const { findings } = await validate(
      ['a: [1\n', { apiVersion: 'v1', kind: 'List', items: [secret({}, { name: 'x' }), repository({ mood: 'x' })] }],
      ['--admission-only'],
    );
    expect(findings).toMatchObject([
      { code: 'yaml-syntax', line: 1 },
      { field: 'spec.mood', line: 22, column: 7 },
    ]);
  });

  it('takes whatever has items for a List, as kubectl does', async () => {
    expect((await validate([{ apiVersion: 'v1', kind: 'LIST', items: [repository({ x: 1 })] }])).exitCode).toBe(1);
  });

  it.each([
    [`\`\`\`yaml\n${MISTAKE}\`\`\`\n`, 'Markdown'],
    [MISTAKE.replace('kind: ', 'kind:\u00a0'), 'no-break'],
    [MISTAKE.replace('  name', '\tname'), 'tabs'],
  ])('names the cause of a syntax error (%#)', async (text, cause) => {
    expect((await check(text)).stdout).toContain(cause);
  });

  it('does not pass over our objects in a bare list', async () => {
    expect((await validate([[repository()]])).errors).toEqual(['error schema-type']);
  });

  it('refuses a file past the size limit', async () => {
    const file = folderWith({ 'big.yaml': '' })('big.yaml');
    truncateSync(file, 129 * 1024 * 1024);
    expect(await findingsIn(file)).toMatchObject([{ code: 'input-limit' }]);
  });

  it.runIf(process.platform === 'linux')('reads the clipboard with the first tool that works', async () => {
    const at = folderWith({ 'wl-paste': '#!/bin/sh\nexit 1\n', xclip: `#!/bin/sh\necho '${MISTAKE}'\n` });
    for (const tool of ['wl-paste', 'xclip']) chmodSync(at(tool), 0o755);
    expect((await kopiur(['validate', '--clipboard'], { env: { PATH: at() } })).stdout).toMatch(/^<clipboard>:7:19/);
    expect(await kopiur(['validate', '--clipboard'], { env: { PATH: at('none') } })).toMatchObject({ exitCode: 2 });
  });

  it.each([
    '',
    '-f /no/such/file',
    '-f - -o yaml',
    '-f - --nope',
    '-f - --var APP',
    '-f - --overlay x',
    '-f - -A',
    '-f - -n Shop',
    '-f - --existing -',
    '-f - --live --existing x',
    '--kustomize-dir /no/such/folder',
  ])('is bad usage: validate %s', async (line) => {
    expect(await kopiur(['validate', ...line.split(' ').filter(Boolean)])).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: /),
    });
  });
});

describe('render', () => {
  const render = (stdin, ...args) => kopiur(['render', '-f', '-', ...args], { stdin });

  it('keeps other kinds and adds no defaults, only the namespace of -n', async () => {
    const objects = [
      repository(),
      object('v1', 'ConfigMap', 'c', { data: { on: 'no', mode: '0644' } }),
      object('v1', 'Namespace', 'shop'),
    ];
    const { stdout } = await render(stream(...objects), '-n', 'shop');
    const placed = objects.map((each) =>
      each.kind === 'Namespace' ? each : { ...each, metadata: { ...each.metadata, namespace: 'shop' } },
    );
    expect(
      stdout
        .split('---\n')
        .slice(1)
        .map((text) => readYaml(text).value),
    ).toEqual(placed);
  });

  it('prints nothing if any object fails', async () => {
    expect(await render(stream(repository(), MISTAKE))).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('Retian'),
    });
  });

  it('says what it leaves unresolved or leaves out', async () => {
    const { exitCode, stdout, stderr } = await render(stream(repository({}, { name: '${APP}' }), 'replicas: 1\n'));
    expect([exitCode, stdout]).toEqual([0, expect.stringContaining('name: ${APP}')]);
    expect(stderr).toMatch(/placeholder-unset.*not-an-object/s);
  });

  it('refuses a number that it would change', async () => {
    expect(await render('apiVersion: a/v1\nkind: B\nid: 9007199254740993\n')).toMatchObject({
      exitCode: 1,
      stdout: '',
    });
  });
});
