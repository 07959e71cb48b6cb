import { nodeTerm } from './placement-rules.js';
import { pinnedTo, ZONE, ZONES, type Rule, type Scene } from './scene.js';

const DRIVERS = ['disk.example.com', 'share.example.com'];
const NO_VOLUME = /available persistent volumes/;

const size = (gibibytes = 1) => ({ storage: `${gibibytes}Gi` });
const claimSpec = (spec) => ({
  accessModes: ['ReadWriteOnce'],
  resources: { requests: size() },
  ...spec,
});
const mounting = (...claims) => ({
  volumes: claims.map((claimName, index) => ({
    name: `data${index}`,
    persistentVolumeClaim: { claimName },
  })),
});

function storageClass(scene: Scene, fields = {}) {
  return scene.add('storage.k8s.io/v1', 'StorageClass', {
    provisioner: DRIVERS[0],
    volumeBindingMode: 'WaitForFirstConsumer',
    ...fields,
  });
}

function zonalClass(scene: Scene) {
  const term = () => ({ matchLabelExpressions: [{ key: ZONE, values: scene.some(ZONES) }] });
  const onSsd = { matchLabelExpressions: [{ key: 'disk', values: ['ssd'] }] };
  return storageClass(scene, {
    allowedTopologies: scene.pick([[term()], [term(), onSsd], undefined]),
  });
}

function claim(scene: Scene, spec, { metadata, ...fields } = {}) {
  return scene.add('v1', 'PersistentVolumeClaim', {
    metadata: { namespace: 'default', ...metadata },
    spec: claimSpec(spec),
    ...fields,
  });
}

function volume(scene: Scene, { terms, labels, driver = DRIVERS[0], ...spec }, phase) {
  return scene.add('v1', 'PersistentVolume', {
    metadata: { labels },
    spec: {
      accessModes: ['ReadWriteOnce'],
      capacity: size(),
      csi: { driver, volumeHandle: `handle-${scene.objects.length}` },
      nodeAffinity: terms && { required: { nodeSelectorTerms: terms } },
      ...spec,
    },
    status: { phase },
  });
}

function boundClaim(scene: Scene, volumeFields = {}, { metadata, deleting, ...spec } = {}) {
  const name = `claim-${scene.objects.length}`;
  const claimRef = { namespace: 'default', name };
  const volumeName = volume(scene, { ...volumeFields, claimRef }, 'Bound');
  const annotations = { 'pv.kubernetes.io/bind-completed': 'yes' };
  return claim(
    scene,
    { volumeName, ...spec },
    { metadata: { name, annotations, ...metadata }, deleting },
  );
}

export const volumeRules: Record<string, Rule> = {
  "a bound volume's affinity": {
    refusal: /PersistentVolume's node affinity|volume node affinity/,
    probes: (scene) =>
      scene.times(3, 3, () =>
        mounting(
          ...scene.times(1, 2, () =>
            boundClaim(scene, { terms: scene.times(1, 2, () => nodeTerm(scene)) }),
          ),
        ),
      ),
  },

  "a bound volume's zone label": {
    refusal: /volume zone/,
    probes(scene) {
      const key = scene.pick([ZONE, 'failure-domain.beta.kubernetes.io/zone']);
      return [mounting(boundClaim(scene, { labels: { [key]: scene.some(ZONES).join('__') } }))];
    },
  },

  "a class's allowed topologies": {
    refusal: NO_VOLUME,
    probes: (scene) =>
      scene.times(3, 3, () => mounting(claim(scene, { storageClassName: zonalClass(scene) }))),
  },

  'storage capacity': {
    refusal: /enough free storage/,
    probes(scene) {
      const provisioner = 'local.example.com';
      const spec = { storageCapacity: true };
      scene.add('storage.k8s.io/v1', 'CSIDriver', { metadata: { name: provisioner }, spec });
      const storageClassName = storageClass(scene, { provisioner });
      for (const zone of scene.some(ZONES)) {
        scene.add('storage.k8s.io/v1', 'CSIStorageCapacity', {
          metadata: { namespace: 'default' },
          storageClassName,
          nodeTopology: { matchLabels: { [ZONE]: zone } },
          capacity: size(scene.int(1, 4)).storage,
          maximumVolumeSize: scene.maybe(size(scene.int(1, 4)).storage),
        });
      }
      return [1, 3].map((gibibytes) =>
        mounting(claim(scene, { storageClassName, resources: { requests: size(gibibytes) } })),
      );
    },
  },

  'volumes made by hand': {
    refusal: NO_VOLUME,
    probes(scene) {
      const storageClassName = storageClass(scene, { provisioner: 'kubernetes.io/no-provisioner' });
      const accessModes = () => [scene.pick(['ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany'])];
      scene.times(2, 4, () => {
        const fields = { terms: [nodeTerm(scene)], capacity: size(scene.int(1, 3)) };
        const phase = scene.pick(['Available', 'Available', 'Available', 'Failed']);
        volume(scene, { storageClassName, accessModes: accessModes(), ...fields }, phase);
      });
      return scene.times(3, 3, () => {
        const resources = { requests: size(scene.int(1, 3)) };
        return mounting(claim(scene, { storageClassName, resources, accessModes: accessModes() }));
      });
    },
  },

  'claims that no node can help': {
    refusal: /not found|being deleted|unbound immediate/,
    probes(scene) {
      const immediate = storageClass(scene, { volumeBindingMode: 'Immediate' });
      const dying = { metadata: { finalizers: ['example.com/keep'] }, deleting: true };
      return [
        boundClaim(scene),
        'missing',
        boundClaim(scene, {}, dying),
        claim(scene, { storageClassName: scene.pick([immediate, 'missing', '', undefined]) }),
      ].map((name) => mounting(name));
    },
  },

  ReadWriteOncePod: {
    refusal: /ReadWriteOncePod/,
    probes: (scene) =>
      scene.times(2, 2, () => {
        const only = { accessModes: ['ReadWriteOncePod'] };
        const pod = mounting(boundClaim(scene, only, only));
        const nodeName = scene.all('Node')[0].metadata.name;
        scene.pod({ ...pod, nodeName, status: { phase: scene.pick(['Running', 'Succeeded']) } });
        return pod;
      }),
  },

  'ephemeral volumes': {
    refusal: NO_VOLUME,
    probes(scene) {
      const name = `ephemeral-${scene.objects.length}`;
      const spec = { storageClassName: zonalClass(scene) };
      claim(scene, spec, { metadata: { name: `${name}-scratch` }, ownedBy: name });
      const ephemeral = { volumeClaimTemplate: { spec: claimSpec(spec) } };
      return [{ name, volumes: [{ name: 'scratch', ephemeral }] }];
    },
  },

  'attach limits': {
    refusal: /max volume count/,
    probes(scene) {
      const nodeName = scene.node();
      const limited = (name) => ({
        name,
        nodeID: nodeName,
        allocatable: scene.maybe({ count: scene.int(1, 3) }, 85),
      });
      const spec = { drivers: DRIVERS.map(limited) };
      scene.add('storage.k8s.io/v1', 'CSINode', { metadata: { name: nodeName }, spec });
      const claims = [
        ...scene.times(5, 5, () => boundClaim(scene, { driver: scene.pick(DRIVERS) })),
        claim(scene, { storageClassName: storageClass(scene) }),
      ];
      scene.times(1, 2, () => scene.pod({ nodeName, ...mounting(...scene.some(claims)) }));
      return scene.times(5, 5, () => ({
        ...pinnedTo(nodeName),
        ...mounting(...scene.some(claims)),
      }));
    },
  },
};
