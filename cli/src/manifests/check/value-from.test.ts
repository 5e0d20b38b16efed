// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
import { describe, expect, it } from 'vitest';
import { kopiur } from '../../testing/cli.ts';
import { object, policy, repository, secret, stream, validate } from '../../testing/manifests.ts';

const bucketFrom = (valueFrom, name = 'nas') => repository({ backend: { s3: { bucket: { valueFrom } } } }, { name });
const bucketClaim = (bucketName) =>
  object('objectbucket.io/v1alpha1', 'ObjectBucketClaim', 'b', { spec: { bucketName } });
const FROM_CLAIM = { kind: 'ObjectBucketClaim', name: 'b', fieldPath: 'spec.bucketName' };
const fromRepository = (name) => ({ kind: 'Repository', name, fieldPath: 'spec.backend.s3.bucket' });

describe('value and valueFrom', () => {
  it('become plain strings, through other indirect fields and with the declared defaults', async () => {
    const indirect = policy({ repository: { name: { valueFrom: { name: 'nas' } } }, copyMethod: { value: 'Direct' } });
    const stdin = stream(
      bucketFrom(fromRepository('nas'), 'second'),
      bucketFrom(FROM_CLAIM),
      indirect,
      bucketClaim('made-123'),
    );
    const { items } = JSON.parse((await kopiur(['render', '-f', '-', '-o', 'json'], { stdin })).stdout);
    expect(items.map(({ spec }) => spec)).toMatchObject([
      { backend: { s3: { bucket: 'made-123' } } },
      { backend: { s3: { bucket: 'made-123' } } },
      { repository: { name: 'nas' }, copyMethod: 'Direct' },
      { bucketName: 'made-123' },
    ]);
  });

  it("read the cluster's object if the input lacks it, or lacks the field", async () => {
    expect((await validate([bucketFrom(FROM_CLAIM)], [], [bucketClaim('x')])).errors).toEqual([]);
    expect((await validate([bucketFrom(FROM_CLAIM), bucketClaim(undefined)], [], [bucketClaim('x')])).errors).toEqual(
      [],
    );
  });

  it('are unknown if what they read is', async () => {
    expect((await validate([bucketFrom(FROM_CLAIM), bucketClaim('${BUCKET}')])).brief).toEqual([]);
    expect((await validate([bucketFrom({ ...FROM_CLAIM, name: '${APP}' })])).brief).toEqual([]);
  });

  it.each([
    ['cycle', [bucketFrom(fromRepository('b'), 'a'), bucketFrom(fromRepository('a'), 'b')]],
    ['cycle', [bucketFrom(fromRepository('nas'))]],
    ['missing', [bucketFrom(FROM_CLAIM)]],
    ['missing', [bucketFrom({ ...FROM_CLAIM, fieldPath: 'spec.constructor' }), bucketClaim('x')]],
    ['type', [bucketFrom(FROM_CLAIM), bucketClaim(7)]],
    ['shape', [bucketFrom({ name: 'b' })]],
    ['shape', [bucketFrom({ ...FROM_CLAIM, key: 'x' })]],
    ['secret', [bucketFrom({ kind: 'Secret', name: 'keys', fieldPath: 'stringData.KOPIA_PASSWORD' }), secret()]],
    ['secret', [bucketFrom({ kind: 'Secret.', name: 'keys', fieldPath: 'metadata.annotations.copy' }), secret()]],
  ])('give one error: %s', async (code, objects) => {
    const { errors, stdout } = await validate(objects);
    expect(errors).toEqual([`error value-from-${code} Repository spec.backend.s3.bucket`]);
    expect(stdout).not.toContain('hunter2');
  });
});
