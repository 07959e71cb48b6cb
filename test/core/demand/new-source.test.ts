// A source that is added to the list must be met by purchases and preserved by removals.
import { DEMAND_SOURCES } from '../../../core/demand/sources.js';
import { toPod } from '../../../core/scheduling/pod.js';
import { rawPod } from '../../support/builders.js';
import { Scene } from '../scale-down/scene.js';
import { plan } from '../scale-up/support.js';

const builtIn = DEMAND_SOURCES.length;
afterEach(() => DEMAND_SOURCES.splice(builtIn));

function addSource(stage, demand) {
  const read = ({ fleet }) => [
    { name: 'reservation', group: fleet.groups[0], pods: [], ...demand },
  ];
  DEMAND_SOURCES.push({ stage, read });
}

const room = (cpu) => ({ pods: [toPod(rawPod('reserved', { cpu }))], placeholders: true });

describe.each(['required', 'spare'])('a new source of %s demand', (stage) => {
  test('gets the machines that it asks for', () => {
    addSource(stage, { minMachines: 2 });
    const launch = { reason: 'to reach reservation 2' };
    expect(plan([]).launch).toMatchObject([launch, launch]);
  });

  test('keeps those machines', () => {
    const scene = new Scene({ costOptimization: { enabled: false } }).node('a').node('b');
    expect(scene.plan().steps).toEqual(['Empty a', 'Empty b']);
    addSource(stage, { minMachines: 1 });
    const { steps, verdict } = scene.plan();
    expect(steps).toEqual(['Empty a']);
    expect(verdict('b').reason).toBe('kube-system/web needs it for its reservation of 1');
  });

  test('is counted when a rollout may take a node away before its replacement', () => {
    const rollout = { maxSurge: 0, maxUnavailable: 1 };
    const scene = new Scene({ offeringIDs: ['large'], disruption: { rollout } });
    scene.node('a', { pods: [1] }).node('b', { pods: [1] });
    expect(scene.plan().steps).toEqual(['Drifted a']);
    addSource(stage, { minMachines: 3 });
    expect(scene.plan().steps).toEqual([]);
  });

  test('gets room for its placeholders, which the plan does not list as pods', () => {
    addSource(stage, room(3));
    expect(plan([]).launch).toMatchObject([
      { offering: { id: 'medium' }, pods: [], reason: 'to keep reservation' },
    ]);
  });

  test('keeps that room', () => {
    addSource(stage, room(3));
    expect(new Scene().node('a').node('b').plan().actions).toHaveLength(1);
  });

  test('is reported when no size can meet it', () => {
    addSource(stage, room(9));
    expect(plan([]).capped).toEqual([
      {
        group: 'kube-system/web',
        reason: expect.stringMatching(/^its reservation is short: needs 9/),
      },
    ]);
  });
});
