import { rulesOf } from '../../../core/replicas/watermark-rules.js';
import {
  externalSample,
  readyPods,
  resourceSample,
} from '../../../core/replicas/watermark-samples.js';
import { toTimestamp } from '../../../core/time.js';
import { external, specOf, T0 } from './watermark-fixture.js';

function pod({ phase = 'Running', ready = 'True', age = 0, ...rest } = {}) {
  const lastTransitionTime = toTimestamp(T0 - age * 1000);
  const conditions = [{ type: 'Ready', status: ready, lastTransitionTime }];
  return {
    metadata: { name: 'p', ...rest.metadata },
    status: { phase, startTime: lastTransitionTime, conditions, ...rest.status },
  };
}

const count = (pods, overrides = {}, currentReplicas = 99) =>
  readyPods(rulesOf(specOf(overrides)), { name: 'web', currentReplicas }, pods, T0).count;

describe('ready pods', () => {
  test.each([
    ['a ready one', {}, 1],
    ['one that is starting', { phase: 'Pending', ready: 'False', age: 29 }, 1],
    ['one that has been starting too long', { phase: 'Pending', ready: 'False', age: 30 }, 0],
    ['one with no node', { phase: 'Pending', status: { startTime: undefined } }, 0],
    ['one that runs and is not ready', { ready: 'False' }, 0],
    ['one that is leaving', { metadata: { deletionTimestamp: toTimestamp(T0) } }, 0],
  ])('%s', (_, traits, counts) => {
    expect(count([pod(), pod(traits)], { readinessDelaySeconds: 30 })).toBe(1 + counts);
  });

  test("are no more than the target's replicas, and at least one", () => {
    expect(count([pod(), pod(), pod()], {}, 2)).toBe(2);
    expect(() => count([pod({ ready: 'False' })])).toThrow('No pod of web is ready');
  });

  test('must be a large enough share of those that have not ended', () => {
    const pods = [pod(), pod({ ready: 'False' }), pod({ phase: 'Failed' })];
    expect(count(pods, { minAvailableReplicaPercentage: 50 })).toBe(1);
    expect(() => count(pods, { minAvailableReplicaPercentage: 51 })).toThrow('1 of 2 pods');
  });
});

describe('samples', () => {
  const metric = { ...rulesOf(specOf()).metrics[0]!, name: 'cpu' };

  test('external items are added up; none, or nonsense, is an error', () => {
    expect(externalSample(metric, ['1500m', '2e3'], 3).sum).toBe(2_001_500);
    expect(() => externalSample(metric, [], 3)).toThrow('no value');
    expect(() => externalSample(metric, ['5', '-1'], 3)).toThrow('The value is -1');
    expect(() => externalSample(metric, ['NaN'], 3)).toThrow('not a quantity');
  });

  test('usage is that of the ready pods that have been measured whole', () => {
    const usage = (name: string, ...cpus: (string | undefined)[]) => ({
      metadata: { name },
      containers: cpus.map((cpu) => ({ usage: { cpu } })),
    });
    const usages = [usage('a', '100m', '50000000n'), usage('b', '1', undefined), usage('c', '9')];
    expect(resourceSample(metric, usages, ['a', 'b', 'd'])).toMatchObject({ sum: 150, ready: 1 });
    expect(() => resourceSample(metric, usages, ['d'])).toThrow('any ready pod');
  });
});

test.each([
  [{ tolerance: 1.5 }, 'spec.tolerance: must be a number from 0 to 1'],
  [{ tolerance: [0.1] }, 'spec.tolerance'],
  [{ scaleDownLimitFactor: '100' }, 'spec.scaleDownLimitFactor'],
  [{ scaleUpLimitFactor: 'lots' }, 'spec.scaleUpLimitFactor'],
  [{ minReplicas: 101 }, 'spec.minReplicas'],
  [{ algorithm: 'median' }, 'spec.algorithm'],
  [{ metrics: [] }, 'spec.metrics'],
  [{ metrics: [external(5, 4)] }, 'spec.metrics.0.external.lowWatermark'],
  [{ metrics: [external()] }, 'set highWatermark'],
  [{ metrics: [external(2, 4, '../../other/load')] }, 'metricName'],
  [{ metrics: [{ ...external(2, 4), type: 'Resource' }] }, 'spec.metrics.0.type'],
  [{ metrics: undefined, recommender: { url: 'x' } }, 'spec.recommender is not supported'],
  [{ fromTheFuture: true }, 'fromTheFuture'],
])('a spec with %j is refused', (fault, words) => {
  expect(() => rulesOf(specOf(fault))).toThrow(words);
});
