import { counter, gauge } from './instruments.js';

const WPA = ['watermark', 'namespace'] as const;
const METRIC = [...WPA, 'metric'] as const;

export const WATERMARK_METRICS = {
  watermarkValue: gauge('watermark_value', 'The value that is compared to the marks.', METRIC),
  watermarkLow: gauge('watermark_low', "A metric's low watermark.", METRIC),
  watermarkHigh: gauge('watermark_high', "A metric's high watermark.", METRIC),
  watermarkCurrentReplicas: gauge('watermark_current_replicas', "The target's replicas.", WPA),
  watermarkDesiredReplicas: gauge(
    'watermark_desired_replicas',
    'Replicas after the next step.',
    WPA,
  ),
  watermarkCondition: gauge(
    'watermark_condition',
    "1 while a WatermarkPodAutoscaler's condition is True, else 0.",
    [...WPA, 'condition'],
  ),
  watermarkScalingsTotal: counter('watermark_scalings_total', 'Steps taken, up or down.', [
    ...WPA,
    'direction',
  ]),
};
