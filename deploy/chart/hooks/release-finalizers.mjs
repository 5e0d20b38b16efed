// Takes the operator's finalizers off every object, and notes them there for a later install to put back. It erases
// nothing: a Snapshot that goes without its finalizer leaves its backup in the repository.
import { readFileSync } from 'node:fs';
import { request } from './api.mjs';

const GROUP = 'kopiur.home-operations.com';
const NOTE = `${GROUP}/released-finalizers`;
const AT_ONCE = 16;
const scope = JSON.parse(readFileSync(new URL('scope.json', import.meta.url), 'utf8'));

const isOurs = (finalizer) => finalizer.startsWith(`${GROUP}/`);
const pathOf = (resource, namespace) =>
  `/apis/${GROUP}/v1alpha1${namespace ? `/namespaces/${namespace}` : ''}/${resource}`;

/** A 404 means that the CRD is gone, and with it the objects. */
async function* pagesOf(resource) {
  const headers = { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' };
  let next = '';
  do {
    const path = `${pathOf(resource, scope.namespace)}?${new URLSearchParams({ limit: 500, continue: next })}`;
    const page = await request('GET', path, { headers, tolerated: [404] });
    yield (page?.items ?? []).map(({ metadata }) => metadata).filter(({ finalizers }) => finalizers?.some(isOurs));
    next = page?.metadata.continue;
  } while (next);
}

/** Resolves to nothing if the object has changed or gone since it was listed. */
function release(resource, { namespace, name, resourceVersion, finalizers, annotations }) {
  const noted = new Set([...(annotations?.[NOTE]?.split(',') ?? []), ...finalizers.filter(isOurs)]);
  const metadata = {
    resourceVersion,
    finalizers: finalizers.filter((finalizer) => !isOurs(finalizer)),
    annotations: { [NOTE]: [...noted].join() },
  };
  return request('PATCH', `${pathOf(resource, namespace)}/${name}`, {
    headers: { 'content-type': 'application/merge-patch+json' },
    body: JSON.stringify({ metadata }),
    tolerated: [404, 409],
  });
}

/** An object that somebody's admission policy guards must not keep the others held. */
function report(error) {
  console.error(error.message);
  process.exitCode = 1;
  return false;
}

for (const resource of scope.resources) {
  let released = 0;
  let missed;
  do {
    missed = false;
    for await (const held of pagesOf(resource)) {
      while (held.length > 0) {
        const some = held.splice(0, AT_ONCE);
        const answers = await Promise.all(some.map((metadata) => release(resource, metadata).catch(report)));
        released += answers.filter(Boolean).length;
        missed ||= answers.includes(undefined);
      }
    }
  } while (missed);
  console.log(`released ${released} ${resource}`);
}
