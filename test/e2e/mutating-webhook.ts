// Somebody else's mutating webhook for pods, as a mesh runs one.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { BUSYBOX } from '../cluster/images.ts';
import { NODE_ADDRESS } from '../cluster/scenario.ts';
import { privateCertificate } from '../mover/servers.ts';

const PROBE = 'is-the-webhook-there';
const securityContext = {
  runAsNonRoot: true,
  runAsUser: 1337,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

/** A container that runs until it is stopped. Meshes put theirs first, so that it is up before the others. */
export const addSidecar = (name = 'proxy') => ({
  op: 'add',
  path: '/spec/containers/0',
  value: { name, image: BUSYBOX, securityContext },
});

/** `patchOf` gives the JSON patch for a new pod of those namespaces, or nothing. Returns the way to stop it. */
export async function mutatePods(s, namespaces, patchOf) {
  const { cert, key } = await privateCertificate({ onTestFinished: s.cleanup, host: NODE_ADDRESS });
  let isCalled = false;
  const server = createServer({ cert, key }, async (request, response) => {
    const { apiVersion, kind, request: review } = await json(request);
    isCalled = true;
    const patch = review.name === PROBE ? undefined : patchOf(review.object);
    const change = patch && { patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true, ...change } }));
  });
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  const stop = () => s.delete('MutatingWebhookConfiguration', s.namespace);
  s.cleanup(() => stop().finally(() => void server.close()));
  const url = `https://${NODE_ADDRESS}:${server.address().port}`;
  const webhook = {
    name: 'pods.mesh.test',
    clientConfig: { url, caBundle: Buffer.from(cert).toString('base64') },
    namespaceSelector: {
      matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: namespaces }],
    },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    // Other scenarios' pods come by too, and must not depend on this server.
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  await s.create({ kind: 'MutatingWebhookConfiguration', metadata: { name: s.namespace }, webhooks: [webhook] });
  const probe = { kind: 'Pod', metadata: { name: PROBE }, spec: { containers: [addSidecar().value] } };
  await s.wait('the webhook to be called', async () => {
    await s.in(namespaces[0]).create(probe, { dryRun: 'All' });
    return isCalled;
  });
  return stop;
}
