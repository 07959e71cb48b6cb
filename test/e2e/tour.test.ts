// docs/tour.md from top to bottom, on the sandbox that it starts.
import { readFileSync } from 'node:fs';
import { supervise, untilReady } from '../../programs/process.js';
import { projectPath } from '../../sandbox/manifests.js';
import { isTrue } from '../../sandbox/objects.js';
import { until } from '../../sandbox/until.js';
import { MAIN } from '../support/cli.js';
import { follow, shell } from '../support/manual.js';

const TIMEOUT = 400_000;
const text = readFileSync(projectPath('docs/tour.md'), 'utf8');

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

function untilMovedOff(node, count) {
  return until(`${count} Ready pods, none of them on ${node}`, async () => {
    const pods = (await list('pods')).filter(isReady);
    return pods.length === count && pods.every(({ spec }) => spec.nodeName !== node);
  });
}

test(
  'the cluster recovers from each fault of the tour, and pays for its own nodes only',
  async () => {
    await follow('docs/tour.md#start-a-cluster', sh);

    const [, preempted] = /Preempted (\S+-spot-\S+), which ran [1-9]/.exec(
      await follow('docs/tour.md#lose-a-spot-vm', sh),
    );
    await untilMovedOff(preempted, 6);

    const before = (await bill()).map(({ id }) => id);
    expect(await follow('docs/tour.md#run-out-of-spot-vms', sh)).toContain('in stock again');
    const bought = (await bill()).map(({ id }) => id).filter((id) => !before.includes(id));
    expect(bought).toContainEqual(expect.not.stringContaining('-spot-'));

    const [, dead] = /Killed (\S+), which ran [1-9]/.exec(
      await follow('docs/tour.md#kill-a-node', sh),
    );
    await untilMovedOff(dead, 8);
    await until('its machine to go', async () => (await bill()).every(({ id }) => id !== dead));

    await follow('docs/tour.md#take-the-cloud-down', sh);
    for (const command of [
      'kubectl get vpsienodes,nodegroups -o json',
      'vpsie-autoscaler status',
    ]) {
      await until(`${command} to say why`, async () => (await sh(command)).includes('unavailable'));
    }
    expect((await list('pods')).filter(isReady).length).toBeLessThan(10);
    expect(await follow('docs/tour.md#take-the-cloud-down 2', sh)).toContain('answers again');

    expect(await follow('docs/tour.md#kill-the-autoscaler', sh)).toMatch(
      /Killed the worker.*Started another/s,
    );
    await until('the bill to list just the recorded machines', async () => {
      const records = (await list('vpsienodes')).filter(({ status }) => status?.phase === 'Ready');
      const recorded = records.map(({ status }) => status.nodeName).sort();
      return String(recorded) === String((await bill()).map(({ id }) => id).sort());
    });
  },
  TIMEOUT,
);
