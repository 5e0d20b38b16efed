// What a release is called, and where it goes. All of it follows from the tag and two addresses.

/** Semantic versions without build metadata, since an image's tag cannot hold a plus. */
const TAG = /^v((0|[1-9]\d*)\.){2}(0|[1-9]\d*)(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$/;
const REGISTRY = /^[a-z0-9.-]+(:\d+)?(\/[a-z0-9._-]+)*$/;

export function releaseOf({ tag = '', registry: given = '', home = '' }) {
  // GitHub keeps the capitals of an owner's name, which no image's name may have.
  const registry = given.toLowerCase();
  if (!TAG.test(tag)) throw new Error(`--tag is "${tag}". Give one such as v1.2.3 or v1.2.3-rc.1.`);
  if (!REGISTRY.test(registry)) throw new Error(`--registry is "${given}". Give a host and a path, with no scheme.`);
  if (!/^https?:\/\/\S+[^\s/]$/.test(home))
    throw new Error(`--home is "${home}". Give the repository's web address, with no slash at its end.`);
  return {
    tag,
    version: tag.slice(1),
    registry,
    home,
    downloads: `${home}/releases/download/${tag}`,
    image: { repository: `${registry}/kopiur-ts` },
  };
}

/** Only a registry on this machine is spoken to without TLS. */
export const isLocal = (reference) => /^(localhost|127\.0\.0\.1)(:\d+)?(\/|$)/.test(reference);

/** Puts a release's own addresses where the manual has placeholders. `written` is the version that it names. */
export function fillIn(text, { home, registry, version }, written) {
  return text
    .replace(/ For `OWNER`, write [^.]*\./, '')
    .replaceAll('https://github.com/OWNER/kopiur-ts', home)
    .replaceAll('ghcr.io/OWNER', registry)
    .replace(new RegExp(`(?<![\\d.])${written.replaceAll('.', '\\.')}(?!\\.?\\d)`, 'g'), version);
}
