import { quote } from '@kopiur/shared/finding';

const SHOWN = 3;

/** Counts paths, and keeps the first few for a message. */
export class Tally {
  count = 0;
  /** Quoted. */
  readonly first: string[] = [];

  add(path: string): void {
    if (this.count++ < SHOWN) this.first.push(quote(path));
  }

  toString(): string {
    return this.first.join(', ') + (this.count > SHOWN ? ` and ${this.count - SHOWN} more` : '');
  }
}
