// A repository's objects in memory, read as through a session.
import { createHash } from 'node:crypto';
import { Tree } from '../browse/tree.ts';

/** In a tree, a string is a file, an array holds entries as they are, and `link` and `file` give other entries. */
export function memoryStore(salt = '') {
  const objects = new Map();
  const requests = [];
  const put = (text) => {
    const obj =
      (text.length > 5000 ? 'I' : '') +
      createHash('md5')
        .update(salt + text)
        .digest('hex');
    objects.set(obj, text);
    return obj;
  };
  const file = (text, fields = {}) => ({ type: 'f', obj: put(text), size: Buffer.byteLength(text), ...fields });
  const entryOf = (node) => (typeof node === 'string' ? file(node) : node.obj ? node : folder(node));
  function folder(tree) {
    const entries = Array.isArray(tree)
      ? tree
      : Object.entries(tree).map(([name, node]) => ({ name, ...entryOf(node) }));
    return { type: 'd', obj: put(`${JSON.stringify({ stream: 'kopia:directory', entries })}\n`) };
  }
  async function read(request, output) {
    requests.push(request);
    const ids = request.contents ?? [request.object];
    output.write(request.snapshot?.id ?? ids.map((id) => objects.get(id)).join(''));
  }
  return {
    read,
    requests,
    file,
    folder,
    link: (target) => file(target, { type: 's' }),
    tree: (tree) => Tree.open(read, { id: folder(tree).obj, identity: {} }),
  };
}
