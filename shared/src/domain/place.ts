// The order of a history. Clocks can be wrong, so a backup that finds a later-dated one there records its own place.

export interface Timed {
  endTime?: string | undefined;
  orderTime?: string | undefined;
}

/** Epoch milliseconds to sort by: above those of every backup that was there when it began. NaN without a time. */
export function placeOf({ endTime = '', orderTime }: Timed): number {
  return Math.max(Date.parse(endTime), orderTime === undefined ? Number.NEGATIVE_INFINITY : Date.parse(orderTime));
}

/** The `orderTime` of a backup that begins `now`. It needs none if its own time puts it last. */
export function nextOrderTime(history: readonly Timed[], now: number): string | undefined {
  const last = history.reduce((latest, each) => Math.max(latest, placeOf(each)), Number.NEGATIVE_INFINITY);
  return last >= now ? new Date(last + 1).toISOString() : undefined;
}
