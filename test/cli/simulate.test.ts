import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Progress } from '../../cli/progress.js';
import { runCli } from '../support/cli.js';
import { nodeGroup, offerings, workload } from '../support/manifests.js';

const LOAD = 'time_s,workload,replicas\n0,web,1\n300,web,1\n';
const web = workload('Deployment', 'web');

let dir;
async function file(name, content) {
  const path = join(dir, name);
  await writeFile(path, Array.isArray(content) ? JSON.stringify(content) : content);
  return path;
}
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'simulate-'));
});
afterAll(() => rm(dir, { recursive: true }));

async function simulate(items, ...flags) {
  const inputs = ['-f', '-', '--offerings', await file('sizes.json', offerings)];
  return runCli(['simulate', ...inputs, ...flags], JSON.stringify(items));
}

test('the JSON and the events are those of the first run, whatever saved the load', async () => {
  const saved = `\uFEFF${LOAD.replaceAll(',', '\t').replaceAll('\n', '\r\n')}`;
  const large = await file('large.json', [nodeGroup('large', { offeringIDs: ['large'] })]);
  const events = join(dir, 'events.jsonl');
  const { stdout, ...ending } = await simulate(
    [nodeGroup(), web],
    ...['--load', await file('saved.csv', Buffer.from(saved, 'utf16le')), '--boot', '40s'],
    ...['--compare', large, '--events', events, '-o', 'json'],
  );
  expect(ending).toEqual({ status: 0, stderr: '' });

  const lines = (await readFile(events, 'utf8')).trim().split('\n').map(JSON.parse);
  expect(lines.map(({ type }) => type)).toEqual(['created', 'launched', 'ready', 'bound']);
  const [, launched, ready, bound] = lines;
  expect(ready.t - launched.t).toBe(40);
  const months = (300 - launched.t) / 3600 / 730;
  expect(JSON.parse(stdout)).toMatchObject({
    cost: expect.closeTo(20.1 * months, 8),
    floorCost: expect.closeTo(((70.2 / 8) * 300) / 3600 / 730, 8),
    podsCreated: 1,
    podsWaited: 1,
    waitSeconds: bound.t,
    evictions: 0,
    machinesLaunched: 1,
    compared: [{ name: large, cost: expect.closeTo(70.2 * months, 8) }],
  });
});

test('with no NodeGroup in -f only the compared files run, within the caps', async () => {
  const small = await file('small.json', [nodeGroup('small', { offeringIDs: ['small'] })]);
  const large = await file('large.json', [nodeGroup('large', { offeringIDs: ['large'] })]);
  const { stdout, stderr } = await simulate(
    [web],
    ...['--load', await file('load.csv', LOAD), '--compare', small, large],
    ...['--max-monthly-cost', '50', '-o', 'json'],
  );
  expect(JSON.parse(stdout)).toMatchObject({
    machinesLaunched: 1,
    compared: [
      { name: small, podsPending: 0 },
      { name: large, podsPending: 1 },
    ],
  });
  expect(stderr).toMatch(/^note: \S+large.json: 1 pod had no node when the run ended.*\n$/);
});

test('nothing is launched while every size is sold out', async () => {
  const flags = ['--load', await file('load.csv', LOAD), '--stock-outs', '100%', '-o', 'json'];
  const { stdout } = await simulate([nodeGroup(), web], ...flags);
  expect(JSON.parse(stdout)).toMatchObject({ cost: 0, machinesLaunched: 0, podsPending: 1 });
});

test('a mistake in the load leaves the file of events as it was', async () => {
  const events = await file('earlier.jsonl', 'earlier');
  const load = await file('typo.csv', `${LOAD}400,wbe,2`);
  const { status, stderr } = await simulate([nodeGroup(), web], '--load', load, '--events', events);
  expect(status).toBe(2);
  expect(stderr).toContain(`error: ${load}:4: workload is "wbe"`);
  expect(await readFile(events, 'utf8')).toBe('earlier');
});

test.each([
  [[], 'Give the load, with --load or --prometheus.'],
  [['--load', 'load.csv', '--events', './load.csv'], 'would overwrite ./load.csv'],
  [['--load', 'load.csv', '--since', '1d'], '--since is for a load from Prometheus'],
  [['--prometheus', 'http://me:hunter2@127.0.0.1:1'], 'with no user, password or query'],
])('refuses %j', async (flags, message) => {
  const { status, stderr } = await simulate([web], ...flags);
  expect(status).toBe(2);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain('hunter2');
});

describe('progress', () => {
  function shown(isTTY, seconds) {
    const written = [];
    let now = 0;
    const output = { isTTY, columns: 80, write: (text) => written.push(text) };
    const progress = new Progress('Simulating', output, () => now);
    for (let quarter = 1; quarter <= 4; quarter++) {
      now += seconds * 250;
      progress.show(quarter / 4);
    }
    progress.clear();
    return written;
  }

  test('quick work shows none', () => {
    expect([...shown(true, 0.4), ...shown(false, 8)]).toEqual([]);
  });

  test('a log gets a plain line now and then', () => {
    expect(shown(false, 24)).toEqual(['Simulating: 50%, about 12s left\n', 'Simulating: 100%\n']);
  });

  test('a terminal has one line, which is erased at the end', () => {
    const lines = ['Simulating: 50%', 'Simulating: 100%', ''];
    expect(shown(true, 1)).toEqual(lines.map((line) => `\r\x1b[K${line}`));
  });
});
