import { allocated, API, attribute, claimSpec, deviceClass, DRIVER } from '../devices.js';
import { sharing, slice, want } from '../devices.js';
import { ZONE, ZONES, type Rule, type Scene } from './scene.js';

const NO_DEVICES = /cannot allocate all claims/;
const NETWORK = 'net.example.com';
const MEMORY = `device.capacity['${DRIVER}'].memory`;

const SELECTORS = [
  `${attribute('model')} == 'A100'`,
  `${attribute('model')}.lowerAscii() in ['l4', 'h100']`,
  `${attribute('model')}.matches('(?i)^[ah]1')`,
  `${attribute('model')}.replace('100', '').charAt(0) != 'A'`,
  `${attribute('numa')} > 0`,
  `${MEMORY}.compareTo(quantity('40Gi')) >= 0`,
  `${MEMORY}.add(quantity('1Gi')).isLessThan(quantity('43G'))`,
  `${MEMORY} == quantity('81920Mi')`,
  `${attribute('firmware')}.isGreaterThan(semver('1.10.0-rc.2'))`,
  `${attribute('firmware')}.minor() == 10`,
  `has(${attribute('fast')}) && ${attribute('fast')}`,
  `${attribute('?fast')}.orValue(true)`,
  `${attribute('fast')} || ${attribute('numa')} >= 0`,
  `cel.bind(own, device.attributes['${DRIVER}'], own.numa == 0 && 'fast' in own)`,
  `device.attributes['${DRIVER}'].exists(name, name.startsWith('fa'))`,
  `size(device.attributes['unknown.example.com']) == 0 && ${attribute('numa')} == 1`,
  `device.attributes['bus.example.com'].root == 'pci1'`,
];

const nodesOf = (scene: Scene) => scene.all('Node').map(({ metadata }) => metadata.name);
const anyWant = (scene: Scene) => want(scene.int(1, 2), scene.maybe(scene.pick(SELECTORS)));

function device(scene: Scene) {
  return {
    attributes: {
      model: { string: scene.pick(['A100', 'L4', 'H100']) },
      [scene.pick(['numa', `${DRIVER}/numa`])]: { int: scene.int(0, 1) },
      firmware: { version: scene.pick(['1.9.0', '1.10.0-rc.10', '1.10.0-rc.1', '1.10.0']) },
      fast: scene.maybe({ bool: scene.pick([true, false]) }, 60),
      'bus.example.com/root': { string: `pci${scene.int(0, 2)}` },
    },
    capacity: { memory: { value: scene.pick(['24Gi', '40Gi', '80Gi']) } },
  };
}

function claim(scene: Scene, wants, { constraints, status } = {}) {
  const metadata = { namespace: 'default' };
  return scene.add(API, 'ResourceClaim', { metadata, spec: claimSpec(wants, constraints), status });
}

/** Someone else holds it, so the scheduler leaves it allocated. */
function allocatedClaim(scene: Scene, node: string) {
  const reservedFor = [{ apiGroup: 'example.com', resource: 'holders', name: 'h', uid: 'h' }];
  return claim(scene, [want()], { status: { ...allocated(node, [0]), reservedFor } });
}

const asking = (scene: Scene, wants, constraints = undefined) =>
  sharing(claim(scene, wants, { constraints }));

/** The first rule publishes the devices that the others use. */
export const deviceRules: Record<string, Rule> = {
  'device counts': {
    refusal: NO_DEVICES,
    probes(scene) {
      scene.objects.push(deviceClass(), deviceClass('net', NETWORK));
      for (const node of nodesOf(scene).filter(() => scene.maybe(true, 70))) {
        const devices = scene.times(1, 6, () => device(scene));
        scene.objects.push(slice(node, devices, { pool: { generation: 2 } }));
        const outdated = scene.times(8, 8, () => device(scene));
        if (scene.maybe(true, 30))
          scene.objects.push(slice(node, outdated, { name: `${node}-old` }));
        if (scene.maybe(true, 30)) allocatedClaim(scene, node);
      }
      return [1, 3, 5].map((count) => asking(scene, [want(count)]));
    },
  },
  'device selectors': {
    refusal: NO_DEVICES,
    probes: (scene) => SELECTORS.map((one) => asking(scene, [want(scene.int(1, 2), one)])),
  },
  'all devices': {
    refusal: NO_DEVICES,
    probes: (scene) =>
      scene.times(3, 3, () => asking(scene, [want('All', scene.maybe(scene.pick(SELECTORS)))])),
  },
  'admin access': {
    refusal: NO_DEVICES,
    probes(scene) {
      const admin = (count) => want(count, undefined, { adminAccess: true });
      return [
        asking(scene, [admin('All')]),
        asking(scene, [admin(scene.int(1, 4))]),
        asking(scene, [admin(1), want(1)]),
        sharing(claim(scene, [want(1)]), claim(scene, [admin(2)])),
        sharing(claim(scene, [admin(1)]), claim(scene, [want(2)])),
      ];
    },
  },
  'device alternatives and constraints': {
    refusal: NO_DEVICES,
    probes: (scene) =>
      scene.times(8, 8, () => {
        const names = [`${DRIVER}/numa`, `${DRIVER}/fast`, 'bus.example.com/root'];
        const requests = scene.pick([undefined, ['r0'], ['r0/a1', 'r1']]);
        const constraints = scene.maybe([{ matchAttribute: scene.pick(names), requests }], 80);
        return asking(scene, [[want(3), anyWant(scene)], anyWant(scene)], constraints);
      }),
  },
  'several claims': {
    refusal: NO_DEVICES,
    probes: (scene) =>
      scene.times(4, 4, () => sharing(...scene.times(2, 3, () => claim(scene, [anyWant(scene)])))),
  },
  'network devices': {
    refusal: NO_DEVICES,
    probes(scene) {
      const matchExpressions = [{ key: ZONE, operator: 'In', values: scene.some(ZONES) }];
      const nodeSelector = { nodeSelectorTerms: [{ matchExpressions }] };
      scene.objects.push(
        slice(undefined, 2, { name: 'zonal', driver: NETWORK, nodeSelector }),
        slice(undefined, 1, { name: 'everywhere', driver: NETWORK, allNodes: true }),
      );
      const net = (count) => want(count, undefined, { deviceClassName: 'net' });
      return [[net(1)], [net(3)], [net(4)], [net(2), want(1)]].map((wants) => asking(scene, wants));
    },
  },
  'allocated claims': {
    refusal: /resourceclaim not available on the node/,
    probes: (scene) =>
      scene
        .all('ResourceClaim')
        .filter(({ status }) => status)
        .map(({ metadata }) => sharing(metadata.name, claim(scene, [want(1)]))),
  },
  'selectors that fail': {
    refusal: /CEL runtime error/,
    probes: (scene) =>
      scene.times(3, 3, (at) => {
        const values = nodesOf(scene).slice(at * 3, at * 3 + 3);
        const matchExpressions = [{ key: 'kubernetes.io/hostname', operator: 'In', values }];
        const required = { nodeSelectorTerms: [{ matchExpressions }] };
        const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: required };
        return { ...asking(scene, [want(1, attribute('fast'))]), affinity: { nodeAffinity } };
      }),
  },
};
