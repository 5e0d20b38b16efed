// While a password is being changed, a mover gets the old and the new one, and uses whichever opens the repository.
import type { Exit } from '../exec/process.ts';
import type { Credentials } from './credentials.ts';

/** As it opens the repository, and so before a command has done anything. */
const REFUSED = 'unable to create format manager: invalid repository password';

export function wasRefused({ code, messages }: Exit): boolean {
  return code !== 0 && messages.some((line) => line.includes(REFUSED));
}

export class Passwords {
  readonly present: string;
  readonly previous: string | undefined;
  #usesPrevious = false;

  constructor({ password, previousPassword = '' }: Credentials) {
    this.present = trimmed(password);
    this.previous = ['', this.present].includes(trimmed(previousPassword)) ? undefined : trimmed(previousPassword);
  }

  /** Nothing if there is no choice. */
  get inUse(): 'present' | 'previous' | undefined {
    if (this.previous === undefined) return undefined;
    return this.#usesPrevious ? 'previous' : 'present';
  }

  /** Turns to the other one, if there is one. Commands that run side by side may each be refused the same. */
  swap(refused = ''): string | undefined {
    if (this.previous === undefined) return undefined;
    this.#usesPrevious = trimmed(refused) === this.present;
    return this.#usesPrevious ? this.previous : this.present;
  }
}

/** As kopia trims a password that it opens with. It does not trim a new one, which could then never be given again. */
function trimmed(password: string): string {
  return password.replace(/^\p{White_Space}+|\p{White_Space}+$/gu, '');
}
