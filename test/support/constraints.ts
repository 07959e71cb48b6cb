// Pod spec fields for scheduling rules, to spread into `rawPod`'s options.
import { Label } from '../../core/api/names.js';

export const { hostname: HOST, zone: ZONE } = Label;

const term = (topologyKey, app, fields) => ({
  topologyKey,
  labelSelector: { matchLabels: { app } },
  ...fields,
});
const required = (value) => ({ requiredDuringSchedulingIgnoredDuringExecution: value });

export const near = (key, app, fields = {}) => ({
  affinity: { podAffinity: required([term(key, app, fields)]) },
});

export const awayFrom = (key, app, fields = {}) => ({
  affinity: { podAntiAffinity: required([term(key, app, fields)]) },
});

export const spreadOver = (key, app, fields = {}) => ({
  topologySpreadConstraints: [
    term(key, app, { maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...fields }),
  ],
});

export const onNodes = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: required({ nodeSelectorTerms }) },
});

export const listening = (port, cpu = '100m') => ({
  containers: [{ name: 'app', ports: [port], resources: { requests: { cpu } } }],
});

export const mounting = (claimName) => ({
  volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
});

export const rawClaim = (name, spec = {}) => ({
  kind: 'PersistentVolumeClaim',
  metadata: { name, namespace: 'default' },
  spec,
});

/** A claim, bound to a volume of the driver `disk` that only the zone can reach. */
export function boundClaim(name, { zone = undefined, key = ZONE, ...spec } = {}) {
  const terms = [{ matchExpressions: [{ key, operator: 'In', values: [zone] }] }];
  const nodeAffinity = zone && { required: { nodeSelectorTerms: terms } };
  return [
    rawClaim(name, { volumeName: name, ...spec }),
    {
      kind: 'PersistentVolume',
      metadata: { name },
      spec: { csi: { driver: 'disk' }, nodeAffinity },
    },
  ];
}

export const attachLimit = (name, count) => ({
  kind: 'CSINode',
  metadata: { name },
  spec: { drivers: [{ name: 'disk', allocatable: { count } }] },
});

const preferred = (...terms) => ({ preferredDuringSchedulingIgnoredDuringExecution: terms });

export const prefersSpread = (key, app) =>
  spreadOver(key, app, { whenUnsatisfiable: 'ScheduleAnyway' });

export const prefersNear = (key, app) => ({
  affinity: { podAffinity: preferred({ weight: 1, podAffinityTerm: term(key, app) }) },
});

export const prefersAway = (key, app) => ({
  affinity: { podAntiAffinity: preferred({ weight: 1, podAffinityTerm: term(key, app) }) },
});

/** Each term is `[weight, label, value]`. */
export const prefersNodes = (...terms) => ({
  affinity: {
    nodeAffinity: preferred(
      ...terms.map(([weight, key, value]) => ({
        weight,
        preference: { matchExpressions: [{ key, operator: 'In', values: [value] }] },
      })),
    ),
  },
});
