// The manual's commands that need no cluster.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { follow, followEach, terminalOf } from '../support/manual.js';

let dir, sh;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'manual-'));
  sh = terminalOf({ dir });
});
afterAll(() => rm(dir, { recursive: true }));

test('plan prints what its page shows, from the README too', async () => {
  const output = await follow('docs/plan.md#plan-and-explain', sh);
  expect(await readFile('docs/plan.md', 'utf8')).toContain(`\`\`\`text\n${output}\`\`\``);
  expect(await follow('README.md#see-what-you-would-save 2', sh)).toBe(output);
});

test('plan prices a GKE group with no offerings, and says by which prices', async () => {
  const output = await follow('docs/plan.md#on-gke-without-offerings', sh);
  expect(output).toMatch(/^Prices come from the built-in table .* \(.*\)\.$/m);
});

test('three replicas that prefer different zones get a machine in each', async () => {
  const output = await follow('docs/preferences.md#pods-preferences', sh);
  expect(output).toContain('Launch 3 machines');
  const zones = [...output.matchAll(/^ +\S+\/\S+ +\S+ +(\S+) +[\d.]+ /gm)].map(([, zone]) => zone);
  expect(new Set(zones).size).toBe(3);
});

test('simulate prints a row for each run', async () => {
  expect(await follow('docs/simulate.md#try-it', sh)).toMatch(
    /^Over 2h:\n +RUN +COST.*\n +baseline +0\.\d\d .*\n +\S+only.yaml +0\.\d\d .*\n$/,
  );
});

test("convert reads Cluster Autoscaler's flags from files or from its arguments", async () => {
  const fixture = await readFile('test/core/convert/fixtures/cluster-autoscaler.yaml', 'utf8');
  const [deployment, priorities] = fixture.split('---\n');
  await writeFile(join(dir, 'terminal/deployment.yaml'), deployment);
  await writeFile(join(dir, 'terminal/priority-expander.yaml'), priorities);
  const [fromFiles, fromArguments] = await followEach('docs/convert.md#cluster-autoscaler', sh);
  expect(fromFiles).toMatch(/name: spot-batch\n.*priority: 50\n/s);
  for (const setting of ['name: web', 'minNodes: 1', 'maxNodes: 10', 'WindowSeconds: 300']) {
    for (const output of [fromFiles, fromArguments]) expect(output).toContain(`${setting}\n`);
  }
});
