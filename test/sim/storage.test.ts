import { it } from 'vitest';
import { ModelKopia } from './kopia.ts';
import { runMover } from './mover.ts';
import { Storage } from './storage.ts';
import { storageCases } from './storage-cases.ts';

it.each(Object.entries(storageCases))('in the model, %s', (_, check) => {
  const storage = new Storage();
  let now = Date.parse('2026-03-02T10:00:00Z');
  function run(order, volume) {
    now += 1000;
    return runMover(order, { storage, now, volume });
  }
  return check((empty) => {
    const bucket = storage.bucket(`bucket-${storage.buckets.size}`);
    if (!empty) bucket.create();
    const connection = { backend: { s3: { bucket: bucket.name } }, envPrefix: '', cache: { directory: '/cache' } };
    const env = { KOPIA_PASSWORD: 'secret', AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'key' };
    return {
      connection,
      run: (order, volume) => run({ repository: connection, mountPath: volume && '/data', ...order }, volume),
      runWith: (other, orderFor) => run(orderFor(connection, other.connection)),
      kopia: (...args) => new ModelKopia(connection, { env }, { storage }).run({ args }),
      save() {
        const { blobs } = bucket;
        return () => Object.assign(bucket, { blobs });
      },
    };
  });
});
