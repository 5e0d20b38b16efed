import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** Tiers run one after another, in the order given, so that they do not starve each other. */
function tier(name: string, groupOrder: number, test: object) {
  return { test: { name, sequence: { groupOrder }, testTimeout: 5 * MINUTE, hookTimeout: 10 * MINUTE, ...test } };
}

const packages = { testTimeout: 10 * MINUTE, maxWorkers: 1 };
const scenarios = { testTimeout: 20 * MINUTE, isolate: false, tags: [{ name: 'extended' }] };

export default defineConfig({
  test: {
    projects: [
      tier('unit', 1, {
        include: ['{shared,webhook,controller,mover,cli,crds}/src/**/*.test.ts', 'test/{sim,conformance}/**/*.test.ts'],
        exclude: ['**/*.extended.test.ts'],
        // Unit tests are pure, so files can share one module graph, which is several times faster.
        isolate: false,
        maxWorkers: '100%',
      }),
      tier('extended-sim', 1, { include: ['test/sim/*.extended.test.ts'], maxWorkers: '100%' }),
      tier('mover', 2, { include: ['test/mover/**/*.test.ts'], maxWorkers: 4 }),
      tier('api', 3, { include: ['test/api/**/*.test.ts'], maxWorkers: 3 }),
      tier('package', 4, { ...packages, include: ['test/package/**/*.test.ts'], exclude: ['**/*.extended.test.ts'] }),
      tier('extended-package', 4, { ...packages, include: ['test/package/*.extended.test.ts'] }),
      // These need the cluster that `npm test -- e2e` boots around them.
      tier('e2e', 5, {
        ...scenarios,
        include: ['test/e2e/**/*.test.ts'],
        exclude: ['**/*.alone.test.ts'],
        maxWorkers: 7,
        maxConcurrency: 2,
      }),
      tier('alone', 6, {
        ...scenarios,
        include: ['test/e2e/**/*.alone.test.ts'],
        maxWorkers: 1,
        maxConcurrency: 1,
      }),
      tier('extended-neighbours', 7, {
        ...scenarios,
        include: ['test/neighbours/*.test.ts'],
        maxWorkers: 1,
        maxConcurrency: 1,
      }),
    ],
  },
});
