/** kopia wants each lock renewed this long before it runs out. */
export const RENEWAL_MARGIN_SECONDS = 86_400;
/** kopia's own interval of full maintenance. It holds the period against that, although its schedule is off. */
export const FULL_INTERVAL_SECONDS = 86_400;
export const SHORTEST_RENEWED_SECONDS = FULL_INTERVAL_SECONDS + RENEWAL_MARGIN_SECONDS;
