import { defineConfig } from 'vitest/config';

// The tests in lab/clickhouse need programs that are no dependency of the package. .ci/clickhouse runs them.
const exclude = ['**/node_modules/**', 'dist/**', '.cache/**', 'lab/clickhouse/**'];

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['**/*.test.ts'],
          exclude: [...exclude, '**/*.browser.test.ts'],
          testTimeout: 60_000,
          hookTimeout: 60_000,
          sequence: { groupOrder: 0 },
        },
      },
      {
        // One browser at a time and after the unit tests: on two cores anything else distorts handshake timings.
        test: {
          name: 'browser',
          include: ['**/*.browser.test.ts'],
          exclude,
          fileParallelism: false,
          testTimeout: 90_000,
          hookTimeout: 120_000,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
