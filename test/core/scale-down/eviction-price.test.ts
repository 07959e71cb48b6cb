import { explainNode } from '../../../cli/explain/node.js';
import { NO_MEMORY } from '../../../core/decisions/memory.js';
import { decideScaleDown } from '../../../core/decisions/scale-down.js';
import { HOUR, MINUTE, toTimestamp } from '../../../core/time.js';
import { NOW } from '../../support/builders.js';
import { podBudget, Scene, sized, unneededSince } from './scene.js';

const DEFAULTS = { scaleDownPolicy: {} };
const web = (options = {}) => ({
  cpu: 0.1,
  owner: { kind: 'ReplicaSet', name: 'web' },
  ...options,
});
const started = (ago, readyAfter = 0) => ({
  status: {
    startTime: toTimestamp(NOW - ago),
    conditions: [
      { type: 'Ready', status: 'True', lastTransitionTime: toTimestamp(NOW - ago + readyAfter) },
    ],
  },
});

/** The medium node `a`, of four cores, whose pods fit on another. */
function underused(pods, { spec = {}, since = NOW } = {}) {
  return new Scene({ ...DEFAULTS, ...spec })
    .node('a', { pods, machine: unneededSince(since) })
    .foreign('x', { pods: [web()] });
}
const minutesToPay = (scene) =>
  Math.round((scene.plan().verdict('a').payback.paysAfterMs / MINUTE) * 100) / 100;

describe('the price of an eviction', () => {
  it('is what one core costs in 15 minutes, so eight pods cost a node of four cores half an hour', () => {
    expect(minutesToPay(underused(Array(8).fill(web())))).toBe(30);
  });

  it.each([
    ['has just started', web(started(5 * MINUTE)), 2],
    ['took three minutes to be Ready', web(started(HOUR, 3 * MINUTE)), 4],
    ['was Ready again after hours', web(started(9 * HOUR, 8 * HOUR)), 6],
    ['is the only replica', { cpu: 0.1 }, 3],
  ])('is higher for a pod that %s', (_, pod, times) => {
    expect(minutesToPay(underused([pod]))).toBe((times * 15) / 4);
  });

  it('is higher for a pod that has a budget', () => {
    const scene = underused([web({ labels: { app: 'web' } })]).add(podBudget('web', 1));
    expect(minutesToPay(scene)).toBe(15);
  });

  it('follows optimizeFor, and a window that is shorter than the default', () => {
    const pods = Array(8).fill(web());
    const window = (stabilizationWindowSeconds) => ({
      scaleDownPolicy: { stabilizationWindowSeconds },
    });
    const specs = [
      { optimizeFor: 'Cost' },
      { optimizeFor: 'Latency' },
      window(60),
      window(3600),
      window(0),
    ];
    expect(specs.map((spec) => minutesToPay(underused(pods, { spec })))).toEqual([
      10, 60, 3, 30, 0,
    ]);
  });
});

describe('a removal that evicts', () => {
  const pods = Array(8).fill(web());

  it('waits for scale-in until the saving has been possible for long enough to pay', () => {
    const plan = underused(pods, { since: NOW - 20 * MINUTE }).plan();
    expect(plan.steps).toEqual([]);
    expect(plan.verdict('a')).toMatchObject({ code: 'AwaitingScaleIn', removable: true });
    expect(plan.recheckAt).toBeCloseTo(NOW + 10 * MINUTE, -1);
    expect(underused(pods, { since: NOW - 31 * MINUTE }).plan().steps).toEqual(['Underused a']);
  });

  it('is shown at once by a plan that assumes a steady load', () => {
    expect(underused(pods).plan({ ignoreWaits: true }).steps).toEqual(['Underused a']);
  });

  it('keeps its sum on the record, and explain shows the sum of one that waits', () => {
    const sum =
      'Evicting 8 pods is priced at 0.027, which a saving of 40.00 a month pays for in 30m';
    const due = underused(pods, { since: NOW - HOUR }).world();
    const [{ retirement }] = decideScaleDown({ ...due, memory: NO_MEMORY, planId: 'p' }).effects;
    expect(retirement.payback).toBe(sum);
    const waiting = underused(pods, { since: NOW - 20 * MINUTE }).world();
    expect(explainNode('a', waiting, { ignoreWaits: false })).toContain(sum);
  });

  it('counts the time in which a replacement and the old machine are both billed', () => {
    const machine = { ...sized('large'), createdAt: NOW - 24 * HOUR - 2 * MINUTE };
    const { payback } = new Scene(DEFAULTS)
      .node('a', { pods: [web(), web()], machine })
      .plan()
      .verdict('a');
    expect(payback.monthlySaving).toBe(60);
    expect(payback.overlapCost).toBeCloseTo((80 * 2) / 60 / 730);
    // Two evictions cost 30 minutes of a core at 10, and the overlap 2 minutes at 80.
    expect(payback.paysAfterMs / MINUTE).toBeCloseTo((30 * 10 + 2 * 80) / 60);
  });

  it('is no replacement while the pods are young, and explain says what is passed over', () => {
    const young = Array(8).fill(web(started(15 * MINUTE)));
    const scene = new Scene(DEFAULTS).node('a', { pods: young, machine: sized('large') });
    expect(scene.plan().verdict('a').removable).toBe(false);
    expect(scene.plan().recheckAt).toBe(NOW + 15 * MINUTE);
    expect(explainNode('a', scene.world(), { ignoreWaits: false })).toMatch(
      /If the load stays as it is.*small can replace a/,
    );
    expect(scene.plan({ now: NOW + 24 * HOUR }).verdict('a').removal).toBe('Consolidated');
  });
});

it('a drain still waits for the default cooldown', () => {
  const scene = underused([web()], { since: NOW - 10 * MINUTE });
  scene.group.status.lastScaleDownTime = toTimestamp(NOW - MINUTE);
  expect(scene.plan().verdict('a').code).toBe('Cooldown');
});

it('no saving is counted on for more than twelve hours', () => {
  const lonely = Array.from({ length: 100 }, (_, at) => ({
    cpu: 0.01,
    memory: '1Mi',
    owner: { kind: 'Job', name: `j${at}` },
  }));
  expect(underused(lonely).plan({ now: NOW + HOUR }).recheckAt).toBe(NOW + 12 * HOUR);
  const oversized = new Scene(DEFAULTS).node('a', { pods: lonely, machine: sized('medium') });
  expect(oversized.plan({ ignoreWaits: true }).steps).toEqual([]);
  oversized.group.spec.optimizeFor = 'Cost';
  oversized.objects.length = 50;
  expect(oversized.plan({ ignoreWaits: true }).steps).toEqual(['Consolidated a -> small']);
});

it('an empty node waits for no cooldown but one that the group has set', () => {
  const status = { lastScaleDownTime: toTimestamp(NOW - MINUTE) };
  const plan = (scaleDownPolicy) =>
    new Scene({ scaleDownPolicy }, { status })
      .node('a', { machine: unneededSince(NOW - 10 * MINUTE) })
      .plan();
  expect(plan({}).steps).toEqual(['Empty a']);
  expect(plan({ cooldownSeconds: 600 }).verdict('a').code).toBe('Cooldown');
});
