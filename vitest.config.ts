import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['{shared,webhook,controller,mover,cli,crds}/src/**/*.test.ts', 'test/sim/**/*.test.ts'],
          testTimeout: 120_000,
          // Unit tests are pure, so files can share one module graph, which is several times faster.
          isolate: false,
        },
      },
    ],
  },
});
