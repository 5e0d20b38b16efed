export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function median(runs, figure = Number) {
  return runs.toSorted((a, b) => figure(a) - figure(b))[runs.length >> 1];
}

/** Runs the measurements in turn, `rounds` times over, and gives the run of each whose `figure` is the median. */
export async function mediansBy(figure, rounds, ...measurements) {
  const samples = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measurement] of measurements.entries()) samples[index].push(await measurement());
  }
  return samples.map((runs) => median(runs, figure));
}

export function medians(rounds, ...measurements) {
  return mediansBy(Number, rounds, ...measurements);
}
