import fc from 'fast-check';
import { limit } from '../../../core/replicas/watermark-proposal.js';
import { rulesOf } from '../../../core/replicas/watermark-rules.js';
import { external, fixtureOf, specOf } from './watermark-fixture.js';

const AVERAGE = { algorithm: 'average' };
const TO_HIGH = { convergeTowardsWatermark: 'highwatermark' };
const TO_LOW = { convergeTowardsWatermark: 'lowwatermark' };

test.each([
  // mode, low, high, tolerance, replicas, ready, sum, proposal, step
  [{}, 2, 4, 0.02, 4, 4, 8.6, 9, 6],
  [{}, 2, 4, 0.02, 9, 9, 8.6, 20, 13],
  [{}, 2, 4, 0.02, 20, 20, 0.2, 2, 16],
  [{}, 2, 4, 0.2, 9, 9, 4.799, 9, 9],
  [{}, 2, 4, 0.02, 3, 3, 0, 3, 3],
  [{ tolerateZero: true }, 2, 4, 0.02, 3, 3, 0, 1, 2],
  [AVERAGE, 75, 85, 0.01, 5, 5, 370, 4, 4],
  [AVERAGE, 75, 85, 0.01, 3, 3, 240, 3, 3],
  [AVERAGE, 75, 85, 0.01, 3, 3, 375, 5, 4],
  [{}, 75, 85, 0.01, 3, 1, 90, 3, 3],
  [{}, 75, 85, 0.01, 7, 2, 800, 19, 10],
  [TO_HIGH, 75, '120.001', 0.01, 3, 3, 80, 2, 2],
  [TO_HIGH, 75, '119.999', 0.01, 3, 3, 80, 3, 3],
  [{ replicaScalingAbsoluteModulo: 4 }, 2, 4, 0.02, 4, 4, 8.6, 12, 6],
  // A zero that is not believed holds the replicas, not the ready ones.
  [{}, 2, 4, 0.02, 5, 4, 0, 5, 5],
  // The edges of the tolerance, which is 0.1 when given as 0.
  [{}, 2, 4, 0, 10, 10, 4.4, 10, 10],
  [{}, 2, 4, 0, 10, 10, 4.401, 12, 12],
  [{}, 2, 4, 0, 10, 10, 1.8, 10, 10],
  [{}, 2, 4, 0, 10, 10, 1.799, 8, 8],
  [TO_LOW, 60, 120, 0.01, 3, 3, 80, 4, 4],
  [TO_LOW, '60.001', 120, 0.01, 3, 3, 80, 3, 3],
  [{ ...TO_HIGH, minReplicas: 3 }, 75, 200, 0.01, 3, 3, 80, 3, 3],
  [{ replicaScalingAbsoluteModulo: 4 }, 2, 4, 0.02, 10, 10, 1, 8, 8],
  // A missing mark copies the other.
  [{}, undefined, 4, 0.02, 10, 10, 3.6, 9, 9],
  [{}, 4, undefined, 0.02, 10, 10, 4.4, 11, 11],
  [{}, 0, 0, 0.02, 4, 4, 1, Infinity, 6],
])('%j, marks %s-%s ±%s, %d/%d pods, sum %d: proposes %d, steps to %d', (...row) => {
  const [mode, low, high, tolerance, replicas, ready, sum, proposal, step] = row;
  const { cycle } = fixtureOf({ ...mode, tolerance, metrics: [external(low, high)] });
  const decision = cycle(0, replicas, sum, ready);
  expect([decision.leading.replicas, decision.replicas]).toEqual([proposal, step]);
});

test.each([
  // min, max, up, down, ready, proposal, step
  [15, 80, 30, 10, 50, 10, 45, 'ScaleDownLimit'],
  [30, 80, 30, 70, 50, 10, 30, 'TooFewReplicas'],
  [3, 60, 40, 0, 50, 65, 60, 'TooManyReplicas'],
  [3, 60, 15, 15, 40, 10, 50, 'ScaleDownLimit'],
  [3, 60, 40, 0, 50, 10, 50, 'ScaleDownLimit'],
  [3, 60, 0, 20, 50, 55, 50, 'ScaleUpLimit'],
  [3, 60, '500m', 20, 50, 55, 51, 'ScaleUpLimit'],
  [48, 60, 40, 20, 50, 45, 48, 'TooFewReplicas'],
  [3, 60, 40, 20, 50, 55, 55, undefined],
])('from 50 in %d-%d, +%s%% -%s%%, %d ready: %d becomes %d', (...row) => {
  const [minReplicas, maxReplicas, scaleUpLimitFactor, scaleDownLimitFactor] = row;
  const [ready, proposal, replicas, limitedBy] = row.slice(4);
  const spec = specOf({ minReplicas, maxReplicas, scaleUpLimitFactor, scaleDownLimitFactor });
  expect(limit(rulesOf(spec), 50, ready, proposal)).toEqual({ replicas, limitedBy });
});

test('the metric that asks for most replicas wins', () => {
  const { cycle } = fixtureOf({ metrics: [external(2, 4, 'a'), external(2, 4, 'b')] });
  expect(cycle(0, 10, [1, 3]).replicas).toBe(10);
  expect(cycle(0, 10, [1, 5]).replicas).toBe(13);
  expect(cycle(0, 10, [1.7, 1]).replicas).toBe(8);
});

test('a step stays in bounds, and never goes against the value', () => {
  const upTo = (max: number, min = 1) => fc.integer({ min, max });
  const inputs = fc.record({
    min: upTo(20),
    extra: upTo(50, 0),
    at: upTo(50, 0),
    ready: upTo(80),
    sum: upTo(500, 0),
    low: upTo(50, 0),
    gap: upTo(50, 0),
    modulo: upTo(5),
    average: fc.boolean(),
    converge: fc.constantFrom('', 'highwatermark', 'lowwatermark'),
  });
  const holds = ({ min, extra, at, ready, sum, low, gap, modulo, average, converge }) => {
    const from = min + Math.min(at, extra);
    const { replicas, leading } = fixtureOf({
      minReplicas: min,
      maxReplicas: min + extra,
      metrics: [external(low, low + gap)],
      replicaScalingAbsoluteModulo: modulo,
      convergeTowardsWatermark: converge,
      algorithm: average ? 'average' : 'absolute',
      tolerateZero: true,
    }).cycle(0, from, sum, ready);
    const wrongWay = { above: replicas < from, below: replicas > from }[leading.position];
    return Number.isInteger(replicas) && replicas >= min && replicas <= min + extra && !wrongWay;
  };
  fc.assert(fc.property(inputs, holds), { numRuns: 2000 });
});
