// Planners run side by side on one view, so none sees what another is about to create. They take turns here.
import { perRound, type Round } from '../../pass/round.ts';

export interface Turn {
  /** What is shared, such as one repository's maintenance. */
  key: string;
  /** How many hold it already, by the view. */
  held?: number;
  max?: number;
}

const taken = perRound(() => new Map<string, number>());

/** Takes all of these for the round, or none. */
export function takeTurn(round: Round, ...turns: Turn[]): boolean {
  const counts = taken(round);
  if (turns.some(({ key, held = 0, max = 1 }) => held + (counts.get(key) ?? 0) >= max)) return false;
  for (const { key } of turns) counts.set(key, (counts.get(key) ?? 0) + 1);
  return true;
}
