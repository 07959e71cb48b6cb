import { Label } from '../../../core/api/names.js';
import { cordon, withNodeTemplate } from '../../../core/lifecycle/node-marks.js';
import { isRetained } from '../../../core/lifecycle/retirement.js';
import * as handBack from '../../../core/migration/hand-back.js';
import { PER_ZONE, pool, POOL_LABEL, scene } from '../../support/adoption.js';
import { NOW, rawPod } from '../../support/builders.js';
import { ago, record } from '../../support/records.js';

const OFF = { autoscaling: undefined };
const pools = [
  pool('old', OFF),
  pool('fixed', OFF),
  pool('made', { ...OFF, isOwn: true }),
  pool('empty', { ...OFF, isOwn: true, size: 0 }),
  pool('other', OFF),
];
const gke = { adoptedPools: [{ name: 'old', autoscaling: PER_ZONE }, { name: 'fixed' }] };

test('adopted pools get the settings that they had, and one that we made gets an autoscaler', () => {
  const returns = handBack.poolReturns(scene(pools, { gke }).group, pools);
  expect(returns.map((one) => [one.pool.name, one.autoscaling])).toEqual([
    ['old', PER_ZONE],
    ['fixed', undefined],
    ['made', { totalMaxNodeCount: 10 }],
  ]);
});

test.each([
  [{}, false],
  [{ [POOL_LABEL]: 'old' }, false],
  [{ [POOL_LABEL]: 'made' }, false],
  [{ [POOL_LABEL]: 'fixed' }, true],
  [{ team: 'a' }, true],
  [{ [Label.capacityType]: 'on-demand' }, true],
])('a pod that selects %j would be left without an autoscaler: %s', (nodeSelector, isStranded) => {
  const pods = [rawPod('web-0', { nodeName: 'old-0', nodeSelector })];
  const { group, world } = scene(pools, { gke, pods, spec: { labels: { team: 'a' } } });
  expect(handBack.strandedByHandBack(group, pools, world)).toHaveLength(Number(isStranded));
});

test('a Node gets back exactly the labels and taints that it had', () => {
  const taint = (key, value) => ({ key, value, effect: 'NoSchedule' });
  const labels = { same: 'x', changed: 'mine', untouched: 'y', [Label.zone]: 'a' };
  const original = {
    metadata: { name: 'n', labels },
    spec: { taints: [taint('same', 'x'), taint('changed', 'mine')] },
  };
  const template = {
    labels: { same: 'x', changed: 'ours', added: 'z', [Label.zone]: 'a', [Label.vpsieNode]: 'r' },
    taints: [taint('same', 'x'), taint('changed', 'ours'), taint('added', 'z')],
  };
  const member = cordon(withNodeTemplate(withNodeTemplate(original, template), template), NOW);
  const once = handBack.handedBack(member, 'default/r');
  expect([once.metadata.labels, once.spec]).toEqual([labels, original.spec]);
  expect(handBack.handedBack(once, 'default/r')).toEqual(once);
});

test.each(['Ready', 'Joining', 'Failed'])(
  'deleting a marked %s record keeps its machine',
  (phase) => {
    const deleted = record('r', { phase, hostname: 'n', metadata: { deletionTimestamp: ago(1) } });
    expect(isRetained(handBack.markedForHandBack(deleted), { deletionPolicy: 'Delete' })).toBe(
      true,
    );
  },
);

test.each([
  [{ phase: 'Ready' }, false],
  [{ spec: { nodeName: 'n' } }, false],
  [{ phase: 'Failed' }, false],
  [{ phase: 'Failed', hostname: 'n' }, true],
  [{ phase: 'Provisioning' }, true],
  [{ phase: 'Terminating' }, true],
  [{ phase: 'Ready', metadata: { deletionTimestamp: ago(1) } }, true],
])('the machine of %j is waited for: %s', (fields, expected) => {
  expect(handBack.isUnderWay(record('r', fields))).toBe(expected);
});
