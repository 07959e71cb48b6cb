const shared = {
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  modulePathIgnorePatterns: ['<rootDir>/dist/package.json'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
};

// The Go programs spend much of a short life collecting garbage.
process.env.GOGC ??= '400';

export default {
  ...(!process.env.LONG && { testNamePattern: '^(?!.*\\[long\\]$)' }),
  // End-to-end tests mostly wait, so two cores carry more than two of them.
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
