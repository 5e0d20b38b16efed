// Looks at the outline of JSON text without building it. JSON.parse can neither be bounded nor fed in pieces.

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const ITEM_DEPTH = 2;

class Outline {
  depth = 0;
  deepest = 0;
  /** Brackets opened plus commas: about as many as the values. */
  values = 0;
  #inString = false;
  #escaped = false;

  /** Takes the next piece of text. `onBracket` gets the place of each bracket that at most two others surround. */
  feed(text: string, onBracket?: (code: number, index: number, depth: number) => void): void {
    // Megabytes pass through this loop, so it works on locals.
    let { depth, deepest, values } = this;
    let inString = this.#inString;
    let index = this.#escaped ? 1 : 0;
    for (; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code === QUOTE) inString = !inString;
      else if (inString) {
        if (code === BACKSLASH) index++;
      } else if (code === COMMA) values++;
      else if (code === OPEN_OBJECT || code === OPEN_LIST) {
        if (depth <= ITEM_DEPTH) onBracket?.(code, index, depth);
        values++;
        if (++depth > deepest) deepest = depth;
      } else if ((code === CLOSE_OBJECT || code === CLOSE_LIST) && --depth <= ITEM_DEPTH) {
        onBracket?.(code, index, depth);
      }
    }
    Object.assign(this, { depth, deepest, values });
    this.#inString = inString;
    this.#escaped = index > text.length;
  }
}

/** What parsing the text would cost. */
export function measureJson(text: string): { deepest: number; values: number } {
  const outline = new Outline();
  outline.feed(text);
  return outline;
}

/**
 * Parses the items of a Kubernetes list as they arrive, a few at a time. It rejects if the list is cut short, and
 * returns the token for the next page, if there is one.
 */
export async function* listItems(
  body: AsyncIterable<Uint8Array | string>,
): AsyncGenerator<unknown[], string | undefined> {
  const decoder = new TextDecoder();
  const outline = new Outline();
  let inItems = false;
  let sawItems = false;
  let unfinished: string | undefined;
  let metadata: { continue?: string } = {};
  for await (const chunk of body) {
    const text = typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
    const items: unknown[] = [];
    let start = 0;
    outline.feed(text, (code, index, depth) => {
      // At the top of a list, `items` is the only array and `metadata` the only object.
      if (depth === 1) inItems = code === OPEN_LIST;
      sawItems ||= inItems;
      const isBrace = code === OPEN_OBJECT || code === CLOSE_OBJECT;
      if (!isBrace || depth !== (inItems ? ITEM_DEPTH : 1)) return;
      if (unfinished === undefined) {
        unfinished = '';
        start = index;
        return;
      }
      const parsed = JSON.parse(unfinished + text.slice(start, index + 1));
      unfinished = undefined;
      if (inItems) items.push(parsed);
      else metadata = parsed;
    });
    if (unfinished !== undefined) unfinished += text.slice(start);
    yield items;
  }
  if (!sawItems || outline.depth !== 0) throw new Error('the answer is not a whole list');
  return metadata.continue || undefined;
}
