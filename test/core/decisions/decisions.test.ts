import { creationsIn, effectsOfKind } from '../../../core/decisions/effects.js';
import { NO_MEMORY, withMemory } from '../../../core/decisions/memory.js';
import { recheckRemovals } from '../../../core/decisions/recheck-removals.js';
import { decideScaleDown } from '../../../core/decisions/scale-down.js';
import { inBatches } from '../../../core/decisions/scale-requests.js';
import { decideScaleUp } from '../../../core/decisions/scale-up.js';
import { toScaleRequests } from '../../../core/decisions/split.js';
import { verdictAfter } from '../../../core/decisions/status-changes.js';
import { describeScaling } from '../../../core/groups/scaling-summary.js';
import { SCALE_IN_TAINT } from '../../../core/scale-down/steering.js';
import { toPod } from '../../../core/scheduling/pod.js';
import { group, machine, NOW, rawNode, rawPod, rawPods } from '../../support/builders.js';
import { nodeGroup } from '../../support/records.js';
import { worldOf } from '../scale-up/support.js';

const WEB = 'kube-system/web';
const input = (world, memory = {}, more = {}) => ({
  ...world,
  memory: { ...NO_MEMORY, ...memory },
  planId: 'plan',
  ...more,
});
const granted = ({ effects }) => creationsIn(effects).map(({ machine }) => machine);
const mediums = (spec = {}, name = 'web') => ({
  ...group(name, { offeringIDs: ['medium'], ...spec }),
  resource: nodeGroup(),
});
const requestsOf = ({ effects }, world) =>
  toScaleRequests(effects, world, { planId: 'plan', validity: { until: 0 } });

describe('decideScaleUp', () => {
  const pods = (count) => rawPods('shop', count, { cpu: 3 });

  test('names its machines, and the same input gives the same effects', () => {
    const world = worldOf(pods(2), { groups: [mediums()] });
    const machines = granted(decideScaleUp(input(world)));
    expect(new Set(machines.map(({ key }) => key)).size).toBe(2);
    expect(granted(decideScaleUp(input(world)))).toEqual(machines);
    expect(describeScaling({ create: machines, retire: [] })).toMatch(
      /^Scale up by 2 of size medium, for 80.00 a month: bought for 1 pod of /,
    );
  });

  test.each([
    ['have no VPSieNode yet', () => []],
    [
      'are not confirmed yet',
      (keys) => keys.map((key) => machine('', { key, state: 'unresolved', unrequested: true })),
    ],
    ['are written already', (keys) => keys.map((key) => machine('', { key, state: 'arriving' }))],
  ])('counts granted machines once, as room and against the caps, if they %s', (_, recordsOf) => {
    const groups = [mediums({ maxNodes: 3 })];
    const unwritten = granted(decideScaleUp(input(worldOf(pods(2), { groups }))));
    const machines = recordsOf(unwritten.map(({ key }) => key));
    const next = (count) =>
      granted(
        decideScaleUp(
          input(worldOf(pods(count), { groups, machines }), { unwritten }, { planId: 'next' }),
        ),
      );
    expect([next(2).length, next(9).length]).toEqual([0, 1]);
  });

  test('starts the cooldown at the grant, not at its write', () => {
    const world = worldOf(pods(1), { groups: [mediums()] });
    const unwritten = granted(decideScaleUp(input(world)));
    const later = worldOf(pods(2), { groups: [mediums()], pace: { scaleUpCooldownMs: 5000 } });
    const decision = decideScaleUp(input(later, { unwritten }, { planId: 'next' }));
    expect([granted(decision), decision.recheckAt]).toEqual([[], NOW + 5000]);
  });

  test("gives a refusing group's pods to another, and sets its condition once", () => {
    const world = worldOf(pods(1), { groups: [mediums(), mediums({}, 'zz')] });
    const refusals = [{ group: WEB, message: 'denied', at: NOW, count: 1 }];
    const decision = decideScaleUp(input(world, { refusals }));
    expect(granted(decision).map(({ group }) => group)).toEqual(['kube-system/zz']);
    expect(effectsOfKind(decision.effects, 'UpdateGroup')).toMatchObject([
      { group: WEB, condition: { reason: 'WriteRefused' } },
    ]);
    world.fleet.groups[0].status = {
      conditions: [
        { type: 'ScaleUpBlocked', status: 'True', reason: 'WriteRefused', message: 'denied' },
      ],
    };
    expect(effectsOfKind(decideScaleUp(input(world, { refusals })).effects, 'UpdateGroup')).toEqual(
      [],
    );
  });

  test('is split into one request for each group, which is written in batches', () => {
    const world = worldOf([], {
      groups: [mediums({ minNodes: 40 }), mediums({ minNodes: 1 }, 'zz')],
    });
    const requests = requestsOf(decideScaleUp(input(world)), world);
    expect(
      requests.map((request) => [
        request.group,
        inBatches(request).map(({ create }) => create.length),
      ]),
    ).toEqual([
      [WEB, [32, 8]],
      ['kube-system/zz', [1]],
    ]);
  });
});

test.each([
  ['within its wait', 15, [], 'Broken'],
  ['after it', 21, [], undefined],
  [
    'after it, with a record that is still unconfirmed',
    3600,
    [machine('stuck', { state: 'unresolved', unrequested: true })],
    'Broken',
  ],
])('a refused group %s', (_, seconds, machines, halted) => {
  const world = {
    now: seconds * 1000,
    fleet: { groups: [group('web'), group('other')], machines },
  };
  const refusals = [{ group: WEB, message: 'denied', at: 0, count: 2 }];
  const { groups } = withMemory(world, { refusals, unwritten: [] }).world.fleet;
  expect(groups.map((one) => one.halted?.code)).toEqual([halted, undefined]);
});

test('a group whose workflow does not answer is left out of removals too', () => {
  const world = worldOf([rawNode('n')], { groups: [mediums()], machines: [machine('n')] });
  const removals = (isUnanswered) =>
    decideScaleDown(
      input(
        world,
        { refusals: [{ group: WEB, message: 'no', at: NOW, count: 1, isUnanswered }] },
        { ignoreWaits: true },
      ),
    ).plan.actions.length;
  expect([removals(false), removals(true)]).toEqual([1, 0]);
});

describe('decideScaleDown', () => {
  const emptyNode = () =>
    worldOf([rawNode('n')], { groups: [mediums()], machines: [machine('n')] });

  test('starts the window with a verdict, writes it once, and retires the machine when it ends', () => {
    const world = emptyNode();
    const first = decideScaleDown(input(world));
    expect(first.effects).toMatchObject([
      { kind: 'SetVerdict', verdict: { removable: true } },
      { kind: 'SetScaleInTaint', isOn: true },
    ]);
    world.cluster.nodes[0].taints.push(SCALE_IN_TAINT);
    world.fleet.machines[0].verdict = verdictAfter(undefined, first.effects[0], NOW);
    expect(decideScaleDown(input(world)).effects).toEqual([]);
    const { effects } = decideScaleDown(input({ ...world, now: first.recheckAt }));
    expect(effectsOfKind(effects, 'RetireMachines')).toMatchObject([
      { retirement: { code: 'Empty' } },
    ]);
  });

  test.each([
    [1999, 0],
    [2000, 1000],
    [30_000, 15_000],
    [150_000, 30_000],
  ])('with %d pods, asks for a pause of %d ms', (count, pause) => {
    const world = worldOf([]);
    world.cluster.pods = Array(count).fill(toPod(rawPod('web', { nodeName: 'a' })));
    expect(decideScaleDown(input(world)).pause).toBe(pause);
  });
});

describe('the re-check of a replacement', () => {
  const scene = (objects = [], machines = [machine('n')]) =>
    worldOf([rawNode('n'), rawPod('db', { nodeName: 'n', cpu: 3 }), ...objects], {
      groups: [mediums({ offeringIDs: ['large'], maxNodes: 2 })],
      machines,
    });
  const requests = requestsOf(decideScaleDown(input(scene(), {}, { ignoreWaits: true })), scene());
  const kept = (world, unwritten = []) =>
    recheckRemovals(requests, world, { refusals: [], unwritten }).length;

  test('passes while nothing has changed', () => {
    expect(requests).toMatchObject([
      { create: [{ offering: 'large' }], retire: [{ podCount: 1 }] },
    ]);
    expect(kept(scene())).toBe(1);
  });

  test('fails once a purchase has taken the room under the cap', () => {
    expect(kept(scene(), [{ ...requests[0].create[0], key: 'kube-system/zz' }])).toBe(0);
  });

  test('fails once the node has more pods, or is leaving anyway', () => {
    expect(kept(scene([rawPod('new', { nodeName: 'n' })]))).toBe(0);
    expect(kept(scene([], [machine('n', { state: 'leaving' })]))).toBe(0);
  });
});
