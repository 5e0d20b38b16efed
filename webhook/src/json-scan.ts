// Looks at the outline of JSON text without building it. JSON.parse can neither be bounded nor fed in pieces.

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

class Outline {
  depth = 0;
  deepest = 0;
  /** Brackets opened plus commas: about as many as the values. */
  values = 0;
  #inString = false;
  #escaped = false;

  /** Takes the next piece of text. `onBracket` gets each bracket's place, and how many others surround it. */
  feed(text: string, onBracket?: (code: number, index: number, depth: number) => void): void {
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (this.#inString) {
        if (this.#escaped) this.#escaped = false;
        else if (code === BACKSLASH) this.#escaped = true;
        else if (code === QUOTE) this.#inString = false;
      } else if (code === QUOTE) this.#inString = true;
      else if (code === COMMA) this.values++;
      else if (code === OPEN_OBJECT || code === OPEN_LIST) {
        onBracket?.(code, index, this.depth);
        this.values++;
        this.deepest = Math.max(this.deepest, ++this.depth);
      } else if (code === CLOSE_OBJECT || code === CLOSE_LIST) {
        this.depth--;
        onBracket?.(code, index, this.depth);
      }
    }
  }
}

/** What parsing the text would cost. */
export function measureJson(text: string): { deepest: number; values: number } {
  const outline = new Outline();
  outline.feed(text);
  return outline;
}

/** Parses the items of a Kubernetes list one by one as they arrive. It rejects if the list is cut short. */
export async function readListItems(body: AsyncIterable<Uint8Array>, onItem: (item: unknown) => void): Promise<void> {
  const decoder = new TextDecoder();
  const outline = new Outline();
  let inItems = false;
  let sawItems = false;
  let unfinished: string | undefined;
  for await (const chunk of body) {
    const text = decoder.decode(chunk, { stream: true });
    let start = 0;
    outline.feed(text, (code, index, depth) => {
      // `items` is the only array at the top of a list.
      if (depth === 1) inItems = code === OPEN_LIST;
      sawItems ||= inItems;
      if (depth !== 2 || !inItems) return;
      if (unfinished === undefined) {
        unfinished = '';
        start = index;
      } else {
        onItem(JSON.parse(unfinished + text.slice(start, index + 1)));
        unfinished = undefined;
      }
    });
    if (unfinished !== undefined) unfinished += text.slice(start);
  }
  if (!sawItems || outline.depth !== 0) throw new Error('the answer is not a whole list');
}
