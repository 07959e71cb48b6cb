import { runCli } from '../support/cli.js';

const GKE = ['-f', 'examples/plan/gke.yaml'];
const BUILT_IN = {
  kind: 'BuiltIn',
  description: expect.stringContaining('europe-west4'),
  asOf: expect.stringMatching(/^\d{4}-\d\d-\d\d$/),
  ageDays: expect.any(Number),
};

test('plan prices a GKE group with no offerings, and says by which prices', async () => {
  const json = await runCli(['plan', ...GKE, '-o', 'json']);
  const { launch, unschedulable, prices } = JSON.parse(json.stdout);
  expect(launch.map(({ offering }) => offering).join()).toMatch(/g2-standard-4/);
  expect([unschedulable, prices]).toEqual([[], [BUILT_IN]]);
});

test('simulate does so too, and asks for offerings where there are no built-in ones', async () => {
  const load = 'time_s,workload,replicas\n0,shop/web,2\n600,shop/web,2\n';
  const [onGke, onVpsie] = await Promise.all(
    [GKE, ['-f', 'examples/plan/shop.yaml']].map((files) =>
      runCli(['simulate', ...files, '--load', '-', '-o', 'json'], load),
    ),
  );
  const { cost, floorCost, podsPending, prices } = JSON.parse(onGke.stdout);
  expect([cost > floorCost, floorCost > 0, podsPending]).toEqual([true, true, 0]);
  expect(prices).toContainEqual(BUILT_IN);
  expect(onVpsie.stderr).toContain('--offerings');
});
