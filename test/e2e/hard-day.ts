// What the scenarios of hard days share.
import { expect } from 'vitest';

/** The function that it returns prints the time since. No test asserts it. */
export function stopwatch() {
  const started = Date.now();
  return (what) => console.log(`${what}: ${Math.round((Date.now() - started) / 1000)} s`);
}

/** Waits until `kopiur doctor` has that symptom, and prints it. */
export function untilDoctorSays(s, pattern) {
  return s.wait(
    `doctor to say ${pattern}`,
    async () => {
      const checks = JSON.parse((await s.kopiur(['doctor', '-o', 'json'])).stdout);
      const said = checks
        .filter(({ check }) => check !== 'recent warning events')
        .flatMap(({ symptoms }) => symptoms.map(({ why }) => why));
      expect(said.join('\n')).toMatch(pattern);
      console.log(`doctor: ${said.find((why) => pattern.test(why))}`);
      return true;
    },
    { everyMs: 5000, seconds: 120 },
  );
}
