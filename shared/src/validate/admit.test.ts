import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { loadCases } from '../../../test/conformance/cases.ts';
import { parseInput } from '../api/parse.ts';
import { memoryReader } from '../kube/reader.ts';
import { admit, layerOf } from './admit.ts';
import { checkStored, findIdentityCollisions } from './stored.ts';
import {
  clusterRepository,
  findingsOf,
  mirror,
  policy,
  repository,
  snapshot,
  snapshotSchedule,
} from './testing/manifests.ts';

const shared = { repository: { kind: 'ClusterRepository', name: 'main' } };
const history = {
  lastSuccessfulSnapshot: '2026-01-01T00:00:00Z',
  resolved: { identity: { username: 'old', hostname: 'shop' } },
};
const broken = {
  get: () => Promise.reject(new Error('timed out')),
  list: () => Promise.reject(new Error('timed out')),
};

describe('a request', () => {
  it('gets schema and rule errors in one answer, and no warnings with them', async () => {
    const { allowed, findings } = await admit({
      object: snapshotSchedule({ typo: 1, schedule: { cron: '* * * * *', jitter: '1d' } }),
    });
    expect(allowed).toBe(false);
    expect(findings.map((each) => [layerOf(each), each.field])).toEqual([
      ['schema', 'spec.typo'],
      ['rules', 'spec.schedule.jitter'],
    ]);
  });

  it("is allowed for another operator's kind of the same name", async () => {
    expect(await findingsOf({ apiVersion: 'longhorn.io/v1beta2', kind: 'Snapshot', spec: { volume: 'a' } })).toEqual(
      [],
    );
  });

  it('may remove a finalizer from an object that is no longer valid, but not edit it', async () => {
    const terminating = (spec) => policy({ ...shared, ...spec }, { deletionTimestamp: '2026-01-01T00:00:00Z' });
    expect(await findingsOf(terminating({ sources: 7 }), { old: terminating({ sources: 7 }) })).toEqual([]);
    expect(await findingsOf(terminating({ suspend: true }), { old: terminating() })).toEqual([
      'tenancy spec.repository',
    ]);
    expect(await findingsOf(terminating())).toEqual(['tenancy spec.repository']);
  });

  it('is only warned of a tiny cache, since some storage classes ignore the size', async () => {
    const verdict = await admit({ object: repository({ moverDefaults: { cache: { capacity: '1Mi' } } }) });
    expect(verdict).toMatchObject({ allowed: true, findings: [{ code: 'cache-capacity' }] });
  });

  it('is still an update if the old object cannot be read', async () => {
    const existing = [policy({ sources: [{ pvcSelector: {} }] })];
    expect(await findingsOf(snapshot(), { existing })).toEqual(['snapshot-selector-source spec.source']);
    expect(await findingsOf(snapshot(), { existing, old: snapshot({ pin: 'yes' }) })).toEqual([]);
  });

  it("shows users' text short and inert, and never a hook's credentials", async () => {
    const httpRequest = { url: 'ftp://user:hunter2@host', headers: [{ name: 'X-Key', value: 'hunter2\n' }] };
    const object = policy({
      identity: { username: `\u001b[2J${'x'.repeat(9999)}` },
      hooks: { afterSnapshot: [{ httpRequest }] },
    });
    const messages = (await admit({ object })).findings.map(({ message }) => message);
    expect(messages).toHaveLength(3);
    for (const message of messages) expect(message).toMatch(/^(?!.*hunter2)\P{Cc}{1,300}$/u);
  });
});

describe('when lookups fail', () => {
  it('denies the use of a ClusterRepository', async () => {
    const existing = [
      clusterRepository({ allowedNamespaces: { selector: {} } }),
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'shop' } },
    ];
    const working = memoryReader(existing);
    const noNamespaces = { ...working, get: (kind, name) => (kind === 'Namespace' ? broken : working).get(kind, name) };
    const unreadable = memoryReader([clusterRepository({ allowedNamespaces: { all: 'yes' } })]);
    expect(await findingsOf(policy(shared), { reader: working })).toEqual([]);
    for (const reader of [broken, noNamespaces, unreadable]) {
      expect(await findingsOf(policy(shared), { reader })).toEqual(['tenancy spec.repository']);
    }
    expect((await admit({ object: policy(shared) })).allowed).toBe(false);
  });

  it('skips the other rules that read objects', async () => {
    for (const object of [policy({ mover: { securityContext: { runAsUser: 5 } } }), snapshot(), mirror()]) {
      expect(await findingsOf(object, { reader: broken })).toEqual([]);
    }
    expect(await findingsOf(repository({ identityDefaults: {} }), { old: repository(), reader: broken })).toEqual([]);
  });

  it('still finds a fork without defaults, but not with no cluster at all', async () => {
    const request = { object: policy(), old: policy({}, {}, history) };
    expect((await admit(request, broken)).findings).toMatchObject([{ code: 'identity-fork' }]);
    expect((await admit(request)).allowed).toBe(true);
    const moved = policy({ sources: [{ pvc: { name: 'data' }, sourcePathOverride: '/new' }] });
    expect((await admit({ ...request, object: moved })).findings).toMatchObject([{ code: 'source-path-fork' }]);
  });
});

describe('identity collisions', () => {
  const fleet = (count) =>
    Array.from({ length: count }, (_, n) => policy({ repository: { name: `r${n % 100}` } }, { name: `p${n}` }));
  const twin = policy({ repository: { name: 'r7' }, identity: { username: 'p7' } });

  it('take the same requests among 10 policies as among 1,000', async () => {
    for (const count of [10, 1000]) {
      const [calls, inner] = [[], memoryReader(fleet(count))];
      const counted =
        (verb) =>
        (kind, ...rest) =>
          calls.push(`${verb} ${kind}`) && inner[verb](kind, ...rest);
      expect(await findingsOf(twin, { reader: { get: counted('get'), list: counted('list') } })).toEqual([
        'identity-collision spec.identity',
      ]);
      expect(calls).toEqual(['list SnapshotPolicy', 'list Repository']);
    }
  });

  it('read each stored policy once, however many are checked against the same reader', async () => {
    let reads = 0;
    const policies = fleet(500);
    const watched = policies.map((each) =>
      Object.defineProperty({ ...each }, 'spec', { get: () => ++reads && each.spec }),
    );
    const reader = memoryReader(watched);
    for (const object of policies) expect(await findingsOf(object, { reader })).toEqual([]);
    expect(reads).toBe(500);
  });

  it('follow a live reader, whose answers change', async () => {
    let stored = [];
    const reader = { get: async () => undefined, list: async (kind) => (kind === 'SnapshotPolicy' ? stored : []) };
    expect(await findingsOf(twin, { reader })).toEqual([]);
    stored = fleet(8);
    expect(await findingsOf(twin, { reader })).toEqual(['identity-collision spec.identity']);
  });

  it('are found beside a policy that cannot be read, and with one whose status cannot', async () => {
    const existing = [policy({ sources: 1 }, { name: 'junk' }), { ...fleet(8)[7], status: { conditions: 1 } }];
    expect(await findingsOf(twin, { existing })).toEqual(['identity-collision spec.identity']);
  });

  describe('between namespaces', () => {
    const claims = (...names) => ({ sources: names.map((name) => ({ pvc: { name } })) });
    const selector = { sources: [{ pvcSelector: { labelSelector: {} }, sourcePathStrategy: 'PvcName' }] };
    const claim = (namespace) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { name: 'data', namespace },
    });
    const tenant = (namespace, spec, rest) =>
      policy(
        { repository: { name: 'main', namespace: 'shop' }, identity: { hostname: 'fleet' }, ...spec },
        { namespace },
        rest,
      );
    const judge = async (object, existing, old = undefined) =>
      (await admit({ object, old }, memoryReader(existing))).findings.map(
        ({ severity, code }) => `${severity} ${code}`,
      );

    it.each([
      [claims('data'), claims('logs', 'data')],
      [claims('logs', 'data'), claims('data')],
      [selector, claims('data')],
      [claims('data'), selector],
    ])('are found in every source and every selected claim: %j against %j', async (ours, theirs) => {
      const existing = [tenant('b', theirs), claim('a'), claim('b')];
      expect(await judge(tenant('a', ours), existing)).toEqual(['error identity-collision']);
    });

    it("do not count another namespace's claims for a selector", async () => {
      expect(await judge(tenant('a', selector), [tenant('b', claims('data')), claim('b')])).toEqual([]);
    });

    it('do not count a policy that cannot open the repository', async () => {
      const stranger = tenant('b', {}, { pass: { lockedOut: ['Repository/shop/main'] } });
      expect(await judge(tenant('a'), [stranger])).toEqual([]);
    });

    it("only warn the repository's own namespace of a policy that has never backed up", async () => {
      expect(await judge(tenant('shop'), [tenant('b')])).toEqual(['warning identity-collision']);
      expect(await judge(tenant('shop'), [tenant('b', {}, history)])).toEqual(['error identity-collision']);
    });

    it('only warn of an edit that does not cause them', async () => {
      const old = tenant('a', claims('logs', 'data'));
      const edited = tenant('a', { ...claims('logs', 'data'), suspend: true });
      expect(await judge(edited, [old, tenant('b')], old)).toEqual(['warning identity-collision']);
      expect(await judge(edited, [tenant('b')], tenant('a', claims('logs')))).toEqual(['error identity-collision']);
    });
  });

  it('can be searched for among all policies at once', async () => {
    const parse = (objects) => objects.map((each) => parseInput(each).object);
    const owned = (name, labels) => policy({}, { name, labels });
    const policies = parse([
      owned('a', { team: 'x' }),
      owned('b', { team: 'y' }),
      owned('c', { team: 'x' }),
      owned('d'),
      owned('e'),
    ]);
    expect(
      await findIdentityCollisions(
        policies,
        parse([repository({ identityDefaults: { usernameExpr: 'labels.team' } })]),
      ),
    ).toEqual([
      { identity: 'x@shop:/pvc/data', repositoryKey: 'Repository/shop/main', policies: [policies[0], policies[2]] },
    ]);
  });
});

describe('a renamed claim', () => {
  const backedUp = { lastSuccessfulSnapshot: '2026-03-14T01:02:03Z' };
  const of = (...sources) => ({
    sources: sources.map(([name, sourcePathOverride]) => ({ pvc: { name }, sourcePathOverride })),
  });
  const edit = async (before, after, status = backedUp) =>
    (await admit({ object: policy(after), old: policy(before, {}, status) })).findings;

  it('draws a warning that names the field which keeps the history', async () => {
    expect(await edit(of(['logs'], ['data']), of(['files'], ['logs']))).toMatchObject([
      {
        severity: 'warning',
        code: 'warn-claim-renamed',
        field: 'spec.sources[0].pvc.name',
        message: expect.stringContaining('sourcePathOverride: "/pvc/data"'),
      },
    ]);
  });

  it('draws it against a manifest without status, but not against a policy that has no backups', async () => {
    expect(await findingsOf(policy(of(['files'])), { old: policy() })).toEqual([
      'warn-claim-renamed spec.sources[0].pvc.name',
    ]);
    expect(await edit(of(['data']), of(['files']), { observedGeneration: 1 })).toEqual([]);
  });

  it.each([
    ['keeps its path', of(['data']), of(['files', '/pvc/data'])],
    ['is only added', of(['data']), of(['files'], ['data'])],
    ['is only removed', of(['data'], ['logs']), of(['logs'])],
  ])('is not seen in one that %s', async (_, before, after) => {
    expect(await edit(before, after)).toEqual([]);
  });
});

describe('a stored object', () => {
  it.each([
    ['jitter-max', snapshotSchedule({ schedule: { cron: '@daily', jitter: '48h' } })],
    ['starting-deadline', snapshotSchedule({ schedule: { cron: '@daily', startingDeadlineSeconds: -1 } })],
    ['jitter-syntax', mirror({ schedule: { cron: '@daily', jitter: 'junk' } })],
    ['snapshot-tags', snapshot({ tags: { 'a:b': '' } })],
    ['seed-not-self', repository({ seed: { from: { repository: { name: 'main' } } } })],
    ['cache-capacity', policy({ mover: { cache: { capacity: 'big' } } })],
    ['extra-args', policy({ extraArgs: ['--keep-daily=3'] })],
  ])('is not stopped by %s, which only admission applies', async (code, object) => {
    expect((await admit({ object })).findings).toMatchObject([{ code }]);
    expect(await checkStored(parseInput(object).object)).toEqual([]);
  });
});

describe('no JSON value makes it throw', () => {
  async function survives(request, existing = []) {
    const { allowed, findings } = await admit(request, memoryReader(existing));
    expect(allowed).toBe(findings.every(({ severity }) => severity === 'warning'));
  }

  it('whatever it is', () =>
    fc.assert(
      fc.asyncProperty(fc.jsonValue(), fc.jsonValue(), (object, old) => survives({ object, old })),
      { seed: 1, numRuns: 500 },
    ));

  it('however deep or wide', async () => {
    const deep = () => JSON.parse(`${'{"a":'.repeat(100_000)}1${'}'.repeat(100_000)}`);
    const nested = () => repository({ moverDefaults: { affinity: deep() } }, { deletionTimestamp: 'now' });
    await survives({ object: nested(), old: nested() });
    const many = (item) => Array.from({ length: 150_000 }, () => item);
    await survives({
      object: policy({ staging: { accessModes: many('x') }, preflight: { checks: many({ name: 'a', expr: '(' }) } }),
    });
  });

  it('wherever it is put in a real request, or in the objects that are looked up', () => {
    const slotsOf = (value) =>
      typeof value === 'object' && value
        ? Object.keys(value).flatMap((key) => [[value, key], ...slotsOf(value[key])])
        : [];
    const odd = fc.oneof(
      fc.constantFrom(null, undefined, '', ' ', '__proto__', 'constructor', '\ud800', -1, 0, 1e30, true, [], {}, [{}]),
      fc.jsonValue({ maxDepth: 2 }),
    );
    const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), odd), { minLength: 1, maxLength: 3 });
    const mutated = fc.asyncProperty(fc.noBias(fc.constantFrom(...loadCases())), edits, (original, changes) => {
      const { object, old, existing } = structuredClone(original);
      const stored = existing.flatMap(({ spec, status, metadata }) => [spec, status, metadata.labels].flatMap(slotsOf));
      const slots = [...slotsOf(object), ...slotsOf(old), ...stored];
      for (const [position, value] of changes) {
        const [parent, key] = slots[position % slots.length];
        parent[key] = value;
      }
      return survives(JSON.parse(JSON.stringify({ object, old })), existing);
    });
    return fc.assert(mutated, { seed: 2, numRuns: 4000 });
  });
});
