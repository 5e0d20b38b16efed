export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Runs the measurements in turn, `rounds` times over, and gives the median of each. */
export async function medians(rounds, ...measurements) {
  const samples = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measurement] of measurements.entries()) samples[index].push(await measurement());
  }
  return samples.map((values) => values.sort((a, b) => a - b)[values.length >> 1]);
}
