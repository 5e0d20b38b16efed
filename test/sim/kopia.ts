// The kopia program, as far as the mover uses it, over the model of storage. `storage-cases.ts` holds it to the real one.

import { h8 } from '@kopiur/shared/hash';
import { Kopia } from '../../mover/src/kopia/client.ts';
import { sizeOf } from './storage.ts';

class Refusal extends Error {}

const valuesOf = (args, flag) =>
  args.flatMap((arg) => (arg.startsWith(`--${flag}=`) ? arg.slice(flag.length + 3) : []));
const operands = (args) => args.slice(args.indexOf('--') + 1);

const objectOf = (content) => `k${h8(String(content)).repeat(4)}`;

function printed({ id, backup, tags, pins, description }) {
  const { identity, startTime, content } = backup;
  const source = { userName: identity.username, host: identity.hostname, path: identity.sourcePath };
  const rootEntry = { obj: objectOf(content), summ: sizeOf(content) };
  return JSON.stringify({ id, source, description, startTime, endTime: startTime, tags, pins, rootEntry });
}

function requireManifest(bucket, id) {
  const manifest = bucket.manifests.find((each) => each.id === id);
  if (!manifest) throw new Refusal(`no snapshots matched ${id}`);
  return manifest;
}

/** Each returns its output. `say` writes a line to stderr. */
const commands = {
  'repository create'({ bucket, env }) {
    if (bucket.uniqueId) throw new Refusal('found existing data in storage location');
    if (env.KOPIA_PASSWORD === '') throw new Refusal('password prompt error');
    bucket.create();
  },
  'repository status': ({ bucket }) => JSON.stringify({ uniqueIDHex: bucket.uniqueId, contentFormat: {} }),
  'repository sync-to'({ bucket, args, peer: { bucket: mirror }, say }) {
    if (!mirror.uniqueId && args.includes('--must-exist'))
      throw new Refusal('destination repository does not have a format blob');
    mirror.uniqueId ??= bucket.uniqueId;
    if (mirror.uniqueId !== bucket.uniqueId) throw new Refusal('destination repository contains incompatible data');
    const missing = bucket.blobs.filter((blob) => !mirror.blobs.includes(blob));
    mirror.blobs = args.includes('--delete') ? bucket.blobs : [...mirror.blobs, ...missing];
    say(`Copied ${missing.length} blobs (${missing.length} KB)`);
  },
  // Each write is one index blob of the first epoch. Packs are left out.
  'blob list'({ bucket }) {
    const timestamp = '2026-01-01T00:00:00Z';
    return ['[', ...bucket.blobs.map(({ id }) => JSON.stringify({ id: `xn0_${id}`, length: 1, timestamp })), ']'].join(
      '\n',
    );
  },
  'content verify'({ bucket: { lostContents }, say }) {
    for (const id of lostContents.map(objectOf)) say(`content ${id} depends on missing blob p${id.slice(1)}`);
    if (lostContents.length > 0) throw new Refusal('missing pack blobs with index-referenced content');
  },
  'list --recursive'() {},
  'index list': () => '[]',
  'maintenance info': ({ bucket }) =>
    JSON.stringify({
      owner: bucket.maintenanceOwner,
      quick: { enabled: false },
      full: { enabled: false },
      schedule: {},
    }),
  'maintenance set'({ bucket, args }) {
    bucket.maintenanceOwner = valuesOf(args, 'owner')[0] ?? bucket.maintenanceOwner;
  },
  'maintenance run'() {},
  'policy export': ({ bucket }) => JSON.stringify(bucket.policies),
  'policy import'({ bucket, stdin }) {
    Object.assign(bucket.policies, JSON.parse(stdin));
  },
  'snapshot create'({ bucket, args, pod }) {
    const [, username, hostname, sourcePath] = /^(.*?)@(.*?):(.*)$/.exec(valuesOf(args, 'override-source')[0]);
    const tags = valuesOf(args, 'tags').map((tag) => /^(.*?):(.*)$/.exec(tag));
    const manifest = bucket.add({ username, hostname, sourcePath }, pod.now, pod.volume.content, {
      tags: Object.fromEntries(tags.map(([, key, value]) => [`tag:${key}`, value])),
      pins: valuesOf(args, 'pin').sort(),
      description: valuesOf(args, 'description')[0],
      cluster: pod.cluster,
    });
    return printed(manifest);
  },
  'snapshot list'({ bucket, args }) {
    const [source] = operands(args);
    const listed = bucket.manifests.filter(({ backup }) => source === undefined || backup.source === source);
    const byClock = listed.sort((a, b) => a.backup.startTime.localeCompare(b.backup.startTime));
    return ['[', ...byClock.map(printed), ']'].join('\n');
  },
  // It does not look at pins.
  'snapshot delete'({ bucket, args }) {
    for (const manifest of operands(args).map((id) => requireManifest(bucket, id))) bucket.erase(manifest);
  },
  'snapshot pin'({ bucket, args }) {
    for (const manifest of operands(args).map((id) => requireManifest(bucket, id))) {
      const pins = new Set([...manifest.pins, ...valuesOf(args, 'add')]);
      for (const pin of valuesOf(args, 'remove')) pins.delete(pin);
      if (String([...pins].sort()) !== String(manifest.pins)) bucket.setPins(manifest, [...pins].sort());
    }
  },
  // A copy has neither tags nor pins.
  'snapshot migrate'({ bucket, args, peer }) {
    for (const source of valuesOf(args, 'sources')) {
      const originals = peer.bucket.manifests
        .filter(({ backup }) => backup.source === source)
        .sort((a, b) => a.backup.startTime.localeCompare(b.backup.startTime));
      for (const original of args.includes('--latest-only') ? originals.slice(-1) : originals)
        if (!bucket.history(source).includes(original.backup)) bucket.write({ ...original, tags: {}, pins: [] });
    }
  },
  'snapshot verify': () => JSON.stringify({ errorCount: 0 }),
};

export class ModelKopia extends Kopia {
  #pod;

  constructor(connection, context, pod) {
    super({ connection, context, folder: '/nowhere', cache: { folder: '/nowhere' } });
    this.#pod = pod;
    this.bucket = pod.storage.bucket(connection.backend.s3.bucket);
  }

  async savePassword() {}

  async identify(open) {
    return { value: await open(), uniqueIDHex: this.bucket.uniqueId };
  }

  async attempt({ args, stdin, stdout, onMessage, peer, env = {} }) {
    const name = args.slice(0, 2).join(' ');
    if (!commands[name]) throw new TypeError(`The model lacks kopia ${name}. Add it to test/sim/kopia.ts.`);
    const { bucket } = this;
    const messages = [];
    const say = (line) => onMessage?.(line) || messages.push(line);
    try {
      if (typeof this.#pod.storage.down === 'string') throw new Refusal(this.#pod.storage.down);
      if (this.#pod.storage.down || bucket.destroyed || peer?.bucket.destroyed)
        throw new Refusal('open repository: dial tcp: connection refused');
      if (!bucket.uniqueId && name !== 'repository create')
        throw new Refusal('open repository: repository not initialized in the provided storage');
      const output = commands[name]({ bucket, args, stdin, env, peer, say, pod: this.#pod }) ?? '';
      if (stdout) for (const line of output.split('\n')) stdout(line);
      return { code: 0, stdout: stdout ? '' : output, messages };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { code: 1, stdout: '', messages: [...messages, error.message] };
    }
  }
}
