// A fault run on each provider, chosen to meet no long deadline. `npm run faults` plays any number.
import { runSeed } from '../../bench/faults/run.js';

const PATIENCE = 480_000;

test.concurrent.each([
  ['on VPSie', 149],
  ['on GKE', 465],
])(
  'no machine is lost or bought twice, and no credential shown, %s',
  async (_, seed) => {
    const { struck, violations } = await runSeed({ seed });
    expect(violations).toEqual([]);
    expect(struck.length).toBeGreaterThan(3);
  },
  PATIENCE,
);

test.concurrent('the audit finds a planted blind retry', async () => {
  const { violations } = await runSeed({
    seed: 1,
    workerEnv: {
      NODE_OPTIONS: `${process.env.NODE_OPTIONS} --import=${new URL('fixtures/blind-retry.js', import.meta.url)}`,
    },
    arm: ({ injector }) =>
      injector.set({
        at: (call) => call === 'cloud buy',
        fault: () => (pass) => pass().then(() => undefined),
      }),
  });
  expect(violations).toContainEqual(expect.stringContaining('bought twice'));
});
