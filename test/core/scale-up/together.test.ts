import { group, offering, rawPod, rawPods } from '../../support/builders.js';
import { boundClaim, HOST, mounting, near, spreadOver, ZONE } from '../../support/constraints.js';
import { inZones, plan, sizes, zonesOf } from './support.js';

const zoned = { groups: [group('web', {}, inZones('a', 'b', 'c'))] };
const app = (name, options) => rawPod(name, { cpu: 2, labels: { app: name }, ...options });
const appsOn = ({ launch }) =>
  launch.map(({ pods }) => pods.map(({ labels }) => labels.app).join());

test('workloads that each need one node for all their replicas share a machine only whole', () => {
  const replicas = (name, cpu) => rawPods(name, 2, { cpu, ...near(HOST, name) });
  const result = plan([...replicas('a', 3), ...replicas('b', 1.5), ...replicas('c', 1)]);
  expect(appsOn(result).sort()).toEqual(['a,a,c,c', 'b,b']);
});

test('pods that must share a zone start in one that suits them all', () => {
  const member = (name, options) =>
    rawPod(name, { labels: { app: 'team' }, ...near(ZONE, 'team'), ...options });
  const pods = [member('api', { cpu: 7 }), member('db', { cpu: 2, ...mounting('data') })];
  expect(zonesOf(plan([...pods, ...boundClaim('data', { zone: 'c' })], zoned))).toEqual(['c', 'c']);
});

test('a pod that others must follow, even at one remove, is bought for where they can go', () => {
  const last = app('last', { ...near(ZONE, 'middle'), nodeSelector: { [ZONE]: 'b' } });
  const result = plan([app('first'), app('middle', near(ZONE, 'first')), last], zoned);
  expect([result.unschedulable, [...new Set(zonesOf(result))]]).toEqual([[], ['b']]);
});

test('a plan does not count on a pod being bound before one that it selects', () => {
  const catalogue = [
    offering('small', { cpu: 2 }),
    offering('arm', { cpu: 16, labels: { arch: 'arm' } }),
  ];
  catalogue[0].labels = { arch: 'amd' };
  const shared = { labels: { app: 'team' }, ...spreadOver(HOST, 'team') };
  const pods = [
    rawPod('fixed', { ...shared, cpu: 2, nodeSelector: { arch: 'arm' } }),
    rawPod('follower', { ...shared, cpu: 1, ...near('arch', 'team') }),
  ];
  expect(sizes(plan(pods, { groups: [group('web', {}, { catalogue })] }))).toEqual(['arm']);
});
