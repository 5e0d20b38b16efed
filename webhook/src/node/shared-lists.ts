// When many manifests are applied at once, each review would otherwise fetch and hold its own copy of every policy.
import type { KubeObject } from '@kopiur/shared/reader';
import type { OpenReader } from '../deadline.ts';

interface Turn {
  answer: Promise<readonly KubeObject[]>;
  begun: boolean;
  /** Of the last review to join, which is the last to give up. */
  signal: AbortSignal;
}

/** Reviews that ask while a list is under way share the next one. None gets a list that began before it asked. */
export function sharingLists(open: OpenReader): OpenReader {
  const latest = new Map<string, Turn>();

  function queue(key: string, signal: AbortSignal, read: (signal: AbortSignal) => Turn['answer']): Turn {
    const answer = Promise.allSettled([latest.get(key)?.answer])
      .then(() => {
        turn.begun = true;
        return read(turn.signal);
      })
      .finally(() => latest.get(key) === turn && latest.delete(key));
    const turn: Turn = { answer, begun: false, signal };
    latest.set(key, turn);
    return turn;
  }

  return (signal) => ({
    get: open(signal).get,
    list(kind, namespace) {
      const key = JSON.stringify([kind, namespace]);
      const known = latest.get(key);
      const turn = known && !known.begun ? known : queue(key, signal, (last) => open(last).list(kind, namespace));
      turn.signal = signal;
      return turn.answer;
    },
  });
}
