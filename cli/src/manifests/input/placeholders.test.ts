// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
import { describe, expect, it } from 'vitest';
import { folderWith, kopiur } from '../../testing/cli.ts';
import {
  API,
  clusterRepository,
  policy,
  repository,
  restore,
  SHARED,
  schedule,
  validate,
} from '../../testing/manifests.ts';
import { substitute } from './envsubst.ts';

const variables = new Map([
  ['A', 'Shop-db'],
  ['EMPTY', ''],
]);
const header = (kind, name = '${APP}') => `apiVersion: ${API}\nkind: ${kind}\nmetadata:\n  name: ${name}\nspec:\n`;
const policyWith = (lines) =>
  `${header('SnapshotPolicy')}  repository: {name: nas}\n  sources:\n    - pvc:\n        name: \${APP}\n${lines}`;
const rendered = async (stdin, ...args) => {
  const { stdout, stderr } = await kopiur(['render', '-f', '-', '-o', 'json', ...args], { stdin });
  return stdout ? JSON.parse(stdout).items[0] : stderr;
};

describe('substitution', () => {
  it.each([
    ['${A} ${B:=x} ${B:-y} ${B=z} ${EMPTY:-e} [${EMPTY}]', 'Shop-db x y z e []'],
    ['${B:=${C:-${A}}}-1', 'Shop-db-1'],
    ['$A $${A} $$ $', '$A ${A} $ $'],
    ['${A:0:4} ${A:5} ${A/-/_} ${A,,} ${A^^} ${#A} ${A%-db} ${A#Shop}', 'Shop db Shop_db shop-db SHOP-DB 7 Shop -db'],
  ])('%s', (template, text) => {
    expect(substitute(template, variables)).toEqual({ text, unknown: [] });
  });

  it('leaves what has no value', () => {
    expect(substitute('${B:=${C}}/${A}/${open', variables)).toEqual({
      text: '${C}/Shop-db/${open',
      unknown: ['${C}', '${open'],
    });
  });

  it('gives up on replacements that multiply', () => {
    const nested = `${'${A//x/'.repeat(90)}y${'}'.repeat(90)}`;
    expect(substitute(nested, new Map([['A', 'xxxx']])).unknown).toEqual([nested]);
  });

  it('makes numbers, booleans, lists and nulls', async () => {
    const lines = `  suspend: \${S:=false}
  mover:
    securityContext:
      runAsUser: "\${UID:=\${APP_UID:=1000}}"
      capabilities:
        add: \${CAPS:=[]}
  staging:
    storageClassName: \${CLASS:=null}
  verification:
    quick:
      schedule:
        cron: \${CRON:="H * * * *"} # \${IN_A_COMMENT}
`;
    expect((await rendered(policyWith(lines), '--var', 'APP=shop', '--var', 'CAPS=[CHOWN]')).spec).toMatchObject({
      suspend: false,
      mover: { securityContext: { runAsUser: 1000, capabilities: { add: ['CHOWN'] } } },
      staging: { storageClassName: null },
      verification: { quick: { schedule: { cron: 'H * * * *' } } },
    });
  });

  it('says so where Flux would lose the quotes of a string', async () => {
    const text = (cron) =>
      `${header('SnapshotSchedule', '"${N:=12}"')}  policyRef: {name: app}\n  schedule:\n    cron: ${cron}\n`;
    const quoted = await validate([text('"${C:=*/59 3 * * *}"')], ['--admission-only']);
    expect(quoted.errors).toEqual([]);
    expect((await validate([text('${C:=*/5 3 * * *}')])).brief).toEqual([
      'warning placeholder-quotes SnapshotSchedule metadata.name',
      'warning reference-dangling SnapshotSchedule spec.policyRef.name',
      'error placeholder-yaml SnapshotSchedule spec.schedule.cron',
    ]);
  });

  it('reads variables from files, and lets --var win', async () => {
    const file = folderWith({ env: '\ufeff# c\r\nexport APP = "shop" # d\r\nZ=Europe/Oslo \r\nN=1\r\n' })('env');
    const text = `${header('SnapshotSchedule')}  policyRef:\n    name: p\${N}\n  schedule:\n    cron: '@daily'\n    timezone: \${Z}\n`;
    expect(await rendered(text, '--vars-file', file, '--var', 'N=2')).toMatchObject({
      metadata: { name: 'shop' },
      spec: { policyRef: { name: 'p2' }, schedule: { timezone: 'Europe/Oslo' } },
    });
  });

  it("leaves a script alone without variables, with Flux's opt-out, or with --no-substitute", async () => {
    const script = (text, metadata = '') =>
      `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: s${metadata}}\ndata:\n  run: ${text}\n`;
    const optOut = ', labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}';
    expect((await rendered(script('kill $$'))).data.run).toBe('kill $$');
    expect((await rendered(script('echo ${A:-b}', optOut))).data.run).toBe('echo ${A:-b}');
    expect((await rendered(script('echo ${A:-b}'), '--no-substitute')).data.run).toBe('echo ${A:-b}');
  });
});

describe('a placeholder without a value', () => {
  it('does not hide a misplaced field, which is the one error', async () => {
    const lines =
      '  mover:\n    securityContext:\n      runAsUser: ${PUID:=1000}\n  verification:\n    quick:\n      cron: H 3 * * *\n';
    const { exitCode, findings } = await validate([policyWith(lines)]);
    expect(exitCode).toBe(1);
    expect(findings.filter(({ severity }) => severity === 'error')).toMatchObject([
      {
        field: 'spec.verification.quick.cron',
        line: 15,
        column: 7,
        message: expect.stringContaining('spec.verification.quick.schedule.cron'),
      },
    ]);
  });

  it('causes no error in a field of any type', async () => {
    const x = '${X}';
    const objects = [
      policy(
        {
          copyMethod: x,
          suspend: x,
          retention: { keepDaily: x },
          sources: x,
          mover: { resources: { requests: { memory: '2Gi' }, limits: { memory: x } } },
        },
        { name: x, namespace: x, labels: { [x]: x } },
      ),
      schedule({ schedule: { cron: `${x} * * * *`, timezone: x, jitter: x } }),
      repository({ backend: x, identityDefaults: { usernameExpr: x } }),
      restore({ repository: { kind: x, name: x, namespace: 'other' }, target: x }),
    ];
    expect((await validate(objects, ['--strict'])).errors).toEqual([]);
  });

  it('silences a rule only if its outcome depends on the value', async () => {
    const writable = (copyMethod, pvc) => [policy({ copyMethod, sources: [{ pvc: { name: pvc }, readOnly: false }] })];
    expect((await validate(writable('${METHOD}', 'app'))).errors).toEqual([]);
    expect((await validate(writable('Direct', '${APP}'))).errors).toEqual([
      'error live-mutation SnapshotPolicy spec.sources[0].readOnly',
    ]);
    expect((await validate([policy({ retension: '${X}' })])).errors).toEqual([
      'error schema-unknown-field SnapshotPolicy spec.retension',
    ]);
  });

  it('does not stop the rules that look up other objects', async () => {
    const closed = clusterRepository({ allowedNamespaces: { list: ['other'] } });
    const verified = policy(
      { ...SHARED, verification: { quick: { schedule: { cron: '${CRON}' } } } },
      { name: '${APP}' },
    );
    expect((await validate([closed, verified], ['-n', 'shop'])).errors).toEqual([
      'error tenancy SnapshotPolicy spec.repository',
    ]);
    expect((await validate([closed, policy(SHARED, { namespace: '${NS}' })])).errors).toEqual([]);
  });

  it('may be the value that an existing object has', async () => {
    const old = [repository({ create: { hash: 'BLAKE3-256' } })];
    expect((await validate([repository({ create: { hash: '${HASH}' } })], [], old)).errors).toEqual([]);
  });

  it('may be any name', async () => {
    const { brief } = await validate([repository(), policy(), schedule({ policyRef: { name: '${POLICY}' } })]);
    expect(brief).toEqual([]);
  });
});
