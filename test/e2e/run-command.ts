import { expect } from 'vitest';

/** Runs a command to its end while passes go on. */
export async function runCommand(s, line, options) {
  let result;
  const running = s.kopiur(line.split(' '), options).then((ended) => {
    result = ended;
  });
  await s.until(`kopiur ${line}`, () => result, { seconds: 300 });
  await running;
  return result;
}

/** The same for one that must succeed. It gives its stdout. */
export async function succeed(s, line, options) {
  const { exitCode, stdout, stderr } = await runCommand(s, line, options);
  expect(exitCode, `kopiur ${line}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}
