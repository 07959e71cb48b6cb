import { planCycle } from '../../../core/replicas/watermark-cycle.js';
import { isDue } from '../../../core/replicas/watermark-decision.js';
import { Obstacle, PAUSED, rulesOf } from '../../../core/replicas/watermark-rules.js';
import { externalSample } from '../../../core/replicas/watermark-samples.js';
import { scales, statusAfter } from '../../../core/replicas/watermark-status.js';
import { toTimestamp } from '../../../core/time.js';
import { fixtureOf, T0 } from './watermark-fixture.js';

const LOW = 1;
const FINE = 3;
const HIGH = 8;
const NO_WINDOWS = { upscaleForbiddenWindowSeconds: 1, downscaleForbiddenWindowSeconds: 1 };

describe('windows', () => {
  test('the first cycle skips window and delay', () => {
    const { cycle } = fixtureOf({ upscaleDelayAboveWatermarkSeconds: 100 });
    expect(isDue(cycle(0, 10, HIGH))).toBe(true);
  });

  test('it starts them even with no step: 60 s up, and 300 s down', () => {
    const { cycle, condition, watermark } = fixtureOf();
    cycle(0, 10, FINE);
    expect(watermark.status).toMatchObject({
      lastScaleTime: toTimestamp(T0),
      scalingEventsCount: 0,
    });
    expect(isDue(cycle(59, 10, HIGH))).toBe(false);
    expect(condition('AbleToScale')).toBe('False BackoffUpscale');
    expect(isDue(cycle(60, 10, HIGH))).toBe(true);
    expect(isDue(cycle(359, 15, LOW))).toBe(false);
    expect(condition('AbleToScale')).toBe('False BackoffDownscale');
    expect(isDue(cycle(360, 15, LOW))).toBe(true);
    expect(watermark.status?.scalingEventsCount).toBe(2);
  });

  test('replicas outside the bounds are put right at once, whatever the value', () => {
    const { cycle } = fixtureOf({ minReplicas: 5, maxReplicas: 10 });
    cycle(0, 7, FINE);
    const tooMany = cycle(1, 30, HIGH);
    const tooFew = cycle(2, 1, LOW);
    expect([tooMany.replicas, tooFew.replicas]).toEqual([10, 5]);
    expect([isDue(tooMany), isDue(tooFew)]).toEqual([true, true]);
  });
});

describe('delays', () => {
  test.each([
    [{ upscaleDelayAboveWatermarkSeconds: 30 }, HIGH, 'UpscaleDelay'],
    [{ downscaleDelayBelowWatermarkSeconds: 30 }, LOW, 'DownscaleDelay'],
  ])('%j starts again when the value comes back', (delay, value, reason) => {
    const { cycle } = fixtureOf({ ...NO_WINDOWS, ...delay });
    cycle(0, 10, FINE);
    cycle(10, 10, value);
    cycle(20, 10, FINE);
    cycle(30, 10, value);
    expect(cycle(59, 10, value).wait).toEqual({ reason, until: T0 + 60_000 });
    expect(isDue(cycle(60, 10, value))).toBe(true);
  });

  test('time without a value does not count', () => {
    const { cycle, watermark } = fixtureOf({
      ...NO_WINDOWS,
      downscaleDelayBelowWatermarkSeconds: 30,
    });
    cycle(0, 10, FINE);
    cycle(10, 10, LOW);
    const obstacle = new Obstacle('FailedGetExternalMetric', 'stale');
    watermark.status = statusAfter(watermark, { obstacle }, T0 + 20_000);
    expect(cycle(100, 10, LOW).wait?.reason).toBe('DownscaleDelay');
  });

  test('converging between the marks needs none', () => {
    const { cycle, condition } = fixtureOf({
      ...NO_WINDOWS,
      downscaleDelayBelowWatermarkSeconds: 30,
      convergeTowardsWatermark: 'highwatermark',
    });
    cycle(0, 10, 4);
    expect(isDue(cycle(1, 10, FINE))).toBe(true);
    expect(condition('ConvergeToWatermark')).toBe('True Within');
  });
});

describe('the status', () => {
  test('describes a step', () => {
    const { cycle, condition, watermark } = fixtureOf();
    cycle(0, 4, 8.6);
    expect(watermark.status).toMatchObject({
      currentReplicas: 4,
      desiredReplicas: 6,
      currentMetrics: [
        { type: 'External', external: { metricName: 'load', currentValue: '8600m' } },
      ],
      lastConditionType: 'AboveHighWatermark',
      lastConditionState: 'True',
    });
    const types = ['ScalingActive', 'AbleToScale', 'ScalingLimited', 'BelowLowWatermark', 'DryRun'];
    expect(types.map(condition)).toEqual([
      'True ValidMetricFound',
      'True SucceededRescale',
      'True ScaleUpLimit',
      'False Above',
      'False NotDryRun',
    ]);
  });

  test('does not change while nothing does', () => {
    const { cycle, watermark } = fixtureOf();
    cycle(0, 4, FINE);
    cycle(15, 4, LOW);
    const before = watermark.status;
    cycle(30, 4, LOW);
    expect(watermark.status).toEqual(before);
  });

  test('a dry run starts the windows and counts no step; a pause does neither', () => {
    const dry = fixtureOf({ dryRun: true });
    expect(scales(dry.watermark, dry.cycle(0, 4, HIGH))).toBe(false);
    expect(dry.watermark.status).toMatchObject({ desiredReplicas: 6, scalingEventsCount: 0 });
    expect(dry.cycle(1, 4, HIGH).wait?.reason).toBe('BackoffUpscale');

    const paused = fixtureOf({ maxReplicas: 3 });
    paused.watermark.metadata.annotations = { [PAUSED]: 'true' };
    expect(scales(paused.watermark, paused.cycle(0, 4, HIGH))).toBe(false);
    expect(paused.watermark.status?.lastScaleTime).toBeUndefined();
    expect(paused.condition('Paused')).toBe('True Paused');
  });

  test("names Datadog's annotations that have no effect", () => {
    const { cycle, watermark } = fixtureOf();
    const key = 'wpa.datadoghq.com/lifecycle-control.enabled';
    watermark.metadata.annotations = { [key]: 'true' };
    cycle(0, 4, FINE);
    expect(watermark.status?.conditions).toContainEqual(
      expect.objectContaining({ type: 'FieldsIgnored', message: expect.stringContaining(key) }),
    );
  });
});

test("neither a drifting value nor a dry run's repeated step needs the workflow", () => {
  const { watermark } = fixtureOf({ dryRun: true });
  const rules = rulesOf(watermark.spec);
  function planAt(second: number, sum: number) {
    const samples = [externalSample(rules.metrics[0]!, [sum], 4)];
    const observed = { rules, samples, replicas: 4, currentReplicas: 4 };
    const plan = planCycle(watermark, observed, T0 + second * 1000);
    watermark.status = plan.status;
    return plan;
  }
  planAt(0, 3);
  expect(planAt(1, 3.5).needsWorkflow).toBe(false);
  expect(planAt(2, 9)).toMatchObject({
    needsWorkflow: true,
    scale: undefined,
    report: {
      summary: 'Would scale Deployment web from 4 to 6: load is 9, above the high watermark',
    },
  });
  expect(planAt(61, 10)).toMatchObject({ needsWorkflow: false, event: { reason: 'DryRun' } });
});
