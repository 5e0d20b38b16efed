// Walking what a snapshot holds, without reading its files.
import type { Kopia } from './client.ts';

/** An object is one content, or with each leading `I` one more level of lists. `Z` marks the old form of compression. */
const OBJECT = /^(I*)Z?([g-z]?[0-9a-f]{32,})$/;
const IDS_PER_COMMAND = 2000;
const UNBOUNDED = { timeoutSeconds: Number.POSITIVE_INFINITY };

export async function eachEntry(
  kopia: Kopia,
  root: string,
  visit: (object: string, path: string) => void,
): Promise<void> {
  await kopia.run({
    ...UNBOUNDED,
    step: 'list',
    args: ['list', '--recursive', '--show-object-id', '--', root],
    stdout(line) {
      // The rest of a name with a line break in it is no entry.
      const [, object, path] = /^(\w+) +\w+\/(.*)$/s.exec(line) ?? [];
      if (object && path && OBJECT.test(object)) visit(object, path.replace(/\/$/, ''));
    },
  });
}

/** Every content that a restore would read. */
export async function eachContent(kopia: Kopia, root: string, visit: (content: string) => void): Promise<void> {
  const lists = new Set<string>();
  const deeperLists = new Set<string>();
  const note = (object: string): void => {
    const [, levels = '', content] = OBJECT.exec(object) ?? [];
    if (!content) return;
    visit(content);
    if (levels) lists.add(content);
    for (let level = 1; level < levels.length; level++) deeperLists.add(object.slice(level));
  };
  const read = async (...args: string[]): Promise<void> => {
    const stdout = (line: string): void => {
      for (const [, object = ''] of line.matchAll(/"o":"(\w+)"/g)) note(object);
    };
    await kopia.run({ ...UNBOUNDED, args, stdout });
  };
  note(root);
  await eachEntry(kopia, root, note);
  while (lists.size + deeperLists.size > 0) {
    const [batch, deeper] = [take(lists, IDS_PER_COMMAND), take(deeperLists, 1)];
    if (batch.length > 0) await read('content', 'show', '--', ...batch);
    if (deeper.length > 0) await read('show', '--', ...deeper);
  }
}

function take(from: Set<string>, count: number): string[] {
  const taken: string[] = [];
  for (const id of from) {
    from.delete(id);
    if (taken.push(id) === count) break;
  }
  return taken;
}
