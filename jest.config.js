import { fileURLToPath } from 'node:url';

const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/dist/package.json'],
  testEnvironment: '<rootDir>/test/support/environment.js',
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
};

// The Go programs spend much of a short life collecting garbage, and looking for work on idle cores.
process.env.GOGC ??= '400';
process.env.GOMAXPROCS ??= '1';
const leanNode = fileURLToPath(new URL('test/support/lean-node.cjs', import.meta.url));
process.env.NODE_OPTIONS = `--require="${leanNode}" ${process.env.NODE_OPTIONS ?? ''}`;

export default {
  // An end-to-end file keeps about two thirds of a core busy, so three of them fill two cores.
  maxWorkers: 3,
  testSequencer: './test/support/sequencer.js',
  testTimeout: 180_000,
  projects: [
    {
      ...shared,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/**/*.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/e2e/'],
    },
    { ...shared, displayName: 'e2e', testMatch: ['<rootDir>/test/e2e/**/*.test.ts'] },
  ],
};
