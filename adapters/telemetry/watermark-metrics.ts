import { counter, gauge } from './instruments.js';

const WPA = ['watermark', 'namespace'] as const;
const METRIC = [...WPA, 'metric'] as const;

export const WATERMARK_METRICS = {
  watermarkValue: gauge('The value that is compared to the marks.', METRIC),
  watermarkLow: gauge("A metric's low watermark.", METRIC),
  watermarkHigh: gauge("A metric's high watermark.", METRIC),
  watermarkCurrentReplicas: gauge("The target's replicas.", WPA),
  watermarkDesiredReplicas: gauge('Replicas after the next step.', WPA),
  watermarkCondition: gauge("1 while a WatermarkPodAutoscaler's condition is True, else 0.", [
    ...WPA,
    'condition',
  ]),
  watermarkScalingsTotal: counter('Steps taken, up or down.', [...WPA, 'direction']),
};
