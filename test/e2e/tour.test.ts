// docs/tour.md from top to bottom, on the sandbox that it starts.
import { readFileSync } from 'node:fs';
import { supervise, untilReady } from '../../programs/process.js';
import { projectPath } from '../../sandbox/manifests.js';
import { isTrue } from '../../sandbox/objects.js';
import { until } from '../../sandbox/until.js';
import { MAIN } from '../support/cli.js';
import { blocksOf, shell } from '../support/manual.js';

const PAGE = 'docs/tour.md';
const TIMEOUT = 400_000;
const text = readFileSync(projectPath(PAGE), 'utf8');

let sandbox;
beforeAll(async () => {
  const flags = /`npm start -- (.*?)`/.exec(text)[1].split(' ');
  sandbox = supervise({ command: process.execPath, args: [MAIN, 'sandbox', ...flags] });
  await untilReady(sandbox, () => sandbox.logs().includes('Ctrl-C stops'));
});
afterAll(() => sandbox?.stop(30_000));

const sh = (script) => shell([...sandbox.logs().match(/export .*/g), script].join('\n'));
const list = async (kind) => JSON.parse(await sh(`kubectl get ${kind} -o json`)).items;
const bill = async () => (await fetch(/The bill +(\S+)/.exec(sandbox.logs())[1])).json();
const isReady = ({ status }) => isTrue(status?.conditions, 'Ready');

const followed = [];
function follow(heading, index = 0) {
  const block = blocksOf(PAGE, heading)[index];
  followed.push(block);
  return sh(block);
}

function untilMovedOff(node, count) {
  return until(`${count} Ready pods, none of them on ${node}`, async () => {
    const pods = (await list('pods')).filter(isReady);
    return pods.length === count && pods.every(({ spec }) => spec.nodeName !== node);
  });
}

test(
  'the cluster recovers from each fault of the tour, and pays for its own nodes only',
  async () => {
    await follow('Start a cluster');

    const [, preempted] = /Preempted (\S+-spot-\S+), which ran [1-9]/.exec(
      await follow('Lose a Spot VM'),
    );
    await untilMovedOff(preempted, 6);

    const before = (await bill()).map(({ id }) => id);
    expect(await follow('Run out of Spot VMs')).toContain('in stock again');
    const bought = (await bill()).map(({ id }) => id).filter((id) => !before.includes(id));
    expect(bought).toContainEqual(expect.not.stringContaining('-spot-'));

    const [, dead] = /Killed (\S+), which ran [1-9]/.exec(await follow('Kill a node'));
    await untilMovedOff(dead, 8);
    await until('its machine to go', async () => (await bill()).every(({ id }) => id !== dead));

    await follow('Take the cloud down');
    for (const command of [
      'kubectl get vpsienodes,nodegroups -o json',
      'vpsie-autoscaler status',
    ]) {
      await until(`${command} to say why`, async () => (await sh(command)).includes('unavailable'));
    }
    expect((await list('pods')).filter(isReady).length).toBeLessThan(10);
    expect(await follow('Take the cloud down', 1)).toContain('answers again');

    expect(await follow('Kill the autoscaler')).toMatch(/Killed the worker.*Started another/s);
    await until('the bill to list just the recorded machines', async () => {
      const records = (await list('vpsienodes')).filter(({ status }) => status?.phase === 'Ready');
      const recorded = records.map(({ status }) => status.nodeName).sort();
      return String(recorded) === String((await bill()).map(({ id }) => id).sort());
    });
    expect(followed).toHaveLength(text.match(/^```sh$/gm).length);
  },
  TIMEOUT,
);
