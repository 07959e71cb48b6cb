import { reasonToStandDown, toAutoscaler } from '../../../core/replicas/autoscalers.js';
import { toTimestamp } from '../../../core/time.js';

const WEB = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const make =
  (kind) =>
  (name, age, { spec = {}, metadata = {}, ...rest } = {}) => {
    const place = { namespace: 'shop' };
    const [inMetadata, inSpec] = kind === 'StateMonitor' ? [{}, place] : [place, {}];
    return {
      kind,
      metadata: {
        ...inMetadata,
        name,
        creationTimestamp: toTimestamp(1e12 - age * 1000),
        ...metadata,
      },
      spec: { ...inSpec, scaleTargetRef: WEB, ...spec },
      ...rest,
    };
  };
const [hpa, keda, wpa, monitor] = [
  'HorizontalPodAutoscaler',
  'ScaledObject',
  'WatermarkPodAutoscaler',
  'StateMonitor',
].map(make);
const aimedAt = (target) => ({ spec: { scaleTargetRef: target } });
const reason = (self, ...others) =>
  reasonToStandDown(
    self,
    [self, ...others].flatMap((each) => toAutoscaler(each) ?? []),
  );

describe.each([wpa('self', 10), monitor('self', 10)])('a $kind', (self) => {
  const byDatadog = { status: { conditions: [{ type: 'AbleToScale', status: 'True' }] } };

  test.each([
    ['a newer HPA', hpa('h', 0), 'HorizontalPodAutoscaler shop/h'],
    [
      'an HPA that spells the target in an old way',
      hpa('h', 0, aimedAt({ ...WEB, apiVersion: 'extensions/v1beta1' })),
      'shop/h',
    ],
    [
      "a ScaledObject that relies on KEDA's defaults",
      keda('k', 0, aimedAt({ name: 'web' })),
      'ScaledObject shop/k',
    ],
    ['an older WPA', wpa('w', 20), 'the older WatermarkPodAutoscaler shop/w'],
    [
      "a newer WPA that Datadog's controller runs",
      wpa('w', 0, byDatadog),
      'by WatermarkPodAutoscaler shop/w',
    ],
    ['an older StateMonitor', monitor('m', 20), 'the older StateMonitor m'],
  ])('stands down for %s', (_, other, words) => expect(reason(self, other)).toContain(words));

  test.each([
    ['a newer WPA', wpa('w', 0)],
    ['a newer StateMonitor', monitor('m', 0)],
    ['an older dry run', wpa('w', 20, { spec: { dryRun: true } })],
    [
      'an older one that is being deleted',
      monitor('m', 20, { metadata: { deletionTimestamp: 't' } }),
    ],
    ['an HPA in another namespace', hpa('h', 20, { metadata: { namespace: 'other' } })],
    [
      'an HPA on a StatefulSet of that name',
      hpa('h', 20, aimedAt({ ...WEB, kind: 'StatefulSet' })),
    ],
    [
      "an HPA on another group's kind",
      hpa('h', 20, aimedAt({ ...WEB, apiVersion: 'example.com/v1' })),
    ],
  ])('carries on beside %s', (_, other) => expect(reason(self, other)).toBeUndefined());
});

test('a dry run yields to nothing', () => {
  expect(reason(wpa('w', 0, { spec: { dryRun: true } }), hpa('h', 20))).toBeUndefined();
});

test('of two of ours that were made in the same second, just one carries on', () => {
  const one = wpa('a', 0);
  const other = monitor('a', 0);
  expect([reason(one, other), reason(other, one)].filter(Boolean)).toHaveLength(1);
});
