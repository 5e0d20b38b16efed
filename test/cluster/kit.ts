// What a scenario, a benchmark or the demo works with: a namespace, a bucket, and short ways to use them.
// README.md lists the calls.
import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { execa } from 'execa';
import { Hopeless, waitFor } from '../tools/daemon.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { applyChart, helm, untilWebhookAnswers } from './chart.ts';
import { classesOf } from './classes.ts';
import { condition, connect } from './kube.ts';
import { clusterPath, NODE_ADDRESS, S3_ENDPOINT } from './layout.ts';
import { makeBucket, s3Keys, startMinio } from './minio.ts';
import { passesOf } from './passes.ts';
import { volumesOf } from './volumes.ts';

const FINAL_PHASES = { Snapshot: ['Succeeded', 'Failed', 'Unchanged'], Restore: ['Completed', 'Failed'] };
const suffix = () => randomBytes(2).toString('hex');

let connection = null;
async function connectOnce() {
  const kube = await connect(clusterPath('kubeconfig'));
  return { kube, passes: passesOf(kube) };
}

/** `title` becomes the start of the namespace's name. Call `close` at the end. */
export async function openKit(title) {
  connection ??= connectOnce();
  const words = title.toLowerCase().match(/[a-z]+/g) ?? ['test'];
  const namespace = `${words.join('-').slice(0, 16).replace(/-$/, '')}-${suffix()}`;
  const bucket = await makeBucket(clusterPath('minio'), namespace);
  return kitIn(
    { ...(await connection), bucket, password: `password-${suffix()}`, cleanups: [], namespaces: [] },
    namespace,
  );
}

async function kitIn(scope, namespace, metadata) {
  const { bucket, password, cleanups, namespaces } = scope;
  const kube = scope.kube.in(namespace);
  await kube.create({ kind: 'Namespace', metadata: { name: namespace, ...metadata } });
  await waitFor('the default ServiceAccount', () => kube.get('ServiceAccount', 'default'));
  namespaces.push(namespace);
  const waits = waitsOf(kube, scope.passes);
  return {
    ...kube,
    ...waits,
    ...volumesOf(kube, namespace),
    ...classesOf(kube, namespace, cleanups),
    ...buildersOf(kube, waits, scope),
    ...programsOf(namespace, scope),
    namespace,
    namespaces,
    bucket,
    password,
    newBucket: (name) => makeBucket(clusterPath('minio'), `${bucket}-${name}`),
    otherNamespace: (name, otherMetadata) => kitIn(scope, `${namespace}-${name}`, otherMetadata),
    cleanup: (action) => void cleanups.push(action),
    withoutPasses: scope.passes.without,

    async minio() {
      const minio = await startMinio({ host: NODE_ADDRESS, folder: clusterPath(`minio-${suffix()}`) });
      cleanups.push(minio.close);
      await minio.bucket(bucket);
      return minio;
    },

    async upgrade(values) {
      const { version } = JSON.parse((await helm('status', 'kopiur', '--output=json')).stdout);
      cleanups.push(() =>
        helm('rollback', 'kopiur', `${version}`, '--force-conflicts').then(() => untilWebhookAnswers(scope.kube)),
      );
      await applyChart(values);
      await untilWebhookAnswers(scope.kube);
    },

    async close() {
      for (const action of cleanups.splice(0).reverse()) await action();
    },
  };
}

function waitsOf(kube, passes) {
  const wait = (what, check, options) => waitFor(what, check, { seconds: 420, everyMs: 500, ...options });
  const until = (what, check, options) =>
    wait(
      what,
      async () => {
        let value = null;
        try {
          value = await check();
        } finally {
          if (!value) await passes.nudge();
        }
        return value;
      },
      options,
    );
  return {
    wait,
    until,
    pass: passes.next,
    passLines: passes.lines,
    untilGone: (kind, name) => until(`${kind} ${name} to go`, async () => !(await kube.get(kind, name))),
    untilPhase: (kind, name, phase) =>
      until(`${kind} ${name} to be ${phase}`, async () => {
        const object = await kube.get(kind, name);
        const actual = object?.status?.phase;
        if (actual === phase) return object;
        const found = `${kind} ${name} is ${actual}, not ${phase}: ${condition(object, 'Ready')?.message}`;
        const isOver = FINAL_PHASES[kind]?.includes(actual) && phase !== 'Deleting';
        throw isOver ? new Hopeless(found) : new Error(found);
      }),
    untilCondition: (kind, name, type, { status = 'True', reason } = {}) =>
      until(`${kind} ${name} to have ${type}=${status} ${reason ?? ''}`, async () => {
        const object = await kube.get(kind, name);
        const found = condition(object, type);
        if (found?.status === status && (!reason || found.reason === reason)) return object;
        throw new Error(`it has ${JSON.stringify(found)}`);
      }),
  };
}

function buildersOf(kube, { untilPhase }, scope) {
  const object = (kind, name, spec, metadata) => kube.apply({ kind, metadata: { name, ...metadata }, spec });
  const secret = (name, stringData) => kube.apply({ kind: 'Secret', metadata: { name }, stringData });
  const keys = (name = 'keys', values = {}) => secret(name, { ...s3Keys, KOPIA_PASSWORD: scope.password, ...values });
  const repositorySpec = ({ bucket = scope.bucket, endpoint = S3_ENDPOINT, prefix, secret: name = 'keys' } = {}) => ({
    backend: { s3: { bucket, endpoint, prefix, tls: { disableTls: true }, auth: { secretRef: { name } } } },
    encryption: { passwordSecretRef: { name } },
    create: { enabled: true },
    maintenance: { enabled: false },
  });
  return {
    object,
    secret,
    keys,
    repositorySpec,
    async repository(name = 'main', spec = {}, { wait = true } = {}) {
      if (!(await kube.get('Secret', 'keys'))) await keys();
      const repository = await object('Repository', name, { ...repositorySpec(), ...spec });
      return wait ? untilPhase('Repository', name, 'Ready') : repository;
    },
    policy(name = 'app', spec = {}) {
      const repository = spec.repositories ? undefined : { name: 'main' };
      return object('SnapshotPolicy', name, {
        repository,
        sources: [{ pvc: { name: 'data' } }],
        copyMethod: 'Direct',
        ...spec,
      });
    },
    async backup(name, spec = {}) {
      await object('Snapshot', name, { policyRef: { name: 'app' }, ...spec });
      return untilPhase('Snapshot', name, 'Succeeded');
    },
    async restore(name, spec) {
      await object('Restore', name, spec);
      return untilPhase('Restore', name, 'Completed');
    },
  };
}

function programsOf(namespace, scope) {
  const inNamespace = (file, args, options) =>
    execa(file, args, { ...options, env: { KUBECONFIG: clusterPath('kubeconfig'), ...options?.env } });

  /** Each call connects anew, with an empty cache, so it sees the repository as it is now. */
  async function kopia(
    args,
    { bucket = scope.bucket, endpoint = S3_ENDPOINT, prefix = '', password = scope.password } = {},
  ) {
    const env = {
      ...s3Keys,
      HOME: clusterPath('kopia', namespace + suffix()),
      KOPIA_PASSWORD: password,
      KOPIA_CHECK_FOR_UPDATES: 'false',
    };
    const run = execa({ env, extendEnv: false });
    const storage = ['s3', `--bucket=${bucket}`, `--endpoint=${endpoint}`, `--prefix=${prefix}`, '--disable-tls'];
    const program = await tool('kopia');
    if (args[0] === 'repository' && args[1] === 'create')
      return (await run(program, [...args.slice(0, 2), ...storage, ...args.slice(2)])).stdout;
    await run(program, ['repository', 'connect', ...storage]);
    return (await run(program, args)).stdout;
  }

  return {
    kopia,
    manifests: async (where) => JSON.parse(await kopia(['snapshot', 'list', '--all', '--json'], where)),
    kubectl: (args, options) => inNamespace(clusterPath('bin/kubectl'), ['-n', namespace, ...args], options),
    kopiur: (args, options) =>
      inNamespace(process.execPath, [path.join(projectRoot, 'dist/cli.js'), '-n', namespace, ...args], {
        reject: false,
        ...options,
      }),
  };
}
