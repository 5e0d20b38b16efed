/** A Ready ClusterRepository on the scenario's bucket, at home in its namespace. Returns the reference to it. */
export async function sharedRepository(s, spec) {
  const name = s.namespace;
  const base = s.repositorySpec();
  const passwordSecretRef = { name: 'keys', namespace: s.namespace };
  const backend = { s3: { ...base.backend.s3, auth: undefined } };
  await s.keys();
  await s.object('ClusterRepository', name, { ...base, backend, encryption: { passwordSecretRef }, ...spec });
  s.cleanup(() => s.delete('ClusterRepository', name));
  await s.untilPhase('ClusterRepository', name, 'Ready');
  return { kind: 'ClusterRepository', name };
}
