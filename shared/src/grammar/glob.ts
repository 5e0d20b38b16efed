import { Minimatch } from 'minimatch';

const FIRST_STAND_IN = 0x100;

/**
 * A test for one whole text. `*` is any run of characters, slashes included, `?` is one code point, and all else
 * is literal.
 *
 * @example
 * globMatcher('/pvc/*')('/pvc/media/photos'); // true
 */
export function globMatcher(pattern: string): (text: string) => boolean {
  // minimatch gives a meaning to slashes, dots, brackets and more, and counts UTF-16 units. So each literal of the
  // pattern gets a stand-in that means nothing to it, and every other character becomes the same filler.
  const literals = [...new Set(pattern)].filter((character) => !isWildcard(character));
  const standIns = new Map(literals.map((literal, index) => [literal, String.fromCharCode(FIRST_STAND_IN + index)]));
  const plain = Array.from(pattern, (character) => standIns.get(character) ?? character).join('');
  // The prefix lets `*` match an empty text, which minimatch refuses.
  const glob = new Minimatch(`x${plain}`, { platform: 'linux' });
  return (text) => glob.match(`x${Array.from(text, (character) => standIns.get(character) ?? '_').join('')}`);
}

function isWildcard(character: string): boolean {
  return character === '*' || character === '?';
}
