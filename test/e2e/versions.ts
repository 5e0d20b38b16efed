/** The resourceVersion of every object of these kinds, by `Kind/name`. Two equal answers mean that none was written. */
export async function versionsOf(kube, kinds) {
  const objects = (await Promise.all(kinds.map((kind) => kube.list(kind)))).flat();
  return Object.fromEntries(
    objects.map(({ kind, metadata }) => [`${kind}/${metadata.name}`, metadata.resourceVersion]),
  );
}
