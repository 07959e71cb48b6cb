// A case for speed in which every pod claims devices.
import type { KubeObject } from '../../core/api/object.js';
import { base, e2Sizes, requesting, workload, type PlanningCase, type Size } from './cases.js';
import { Random } from './random.js';

const API = 'resource.k8s.io/v1';
const DRIVER = 'gpu.example.com';
/** For each model, its memory in GiB and its monthly price. */
const MODELS = { l4: [24, 400], a100: [40, 2100], h100: [80, 7000] } as const;
const PODS_PER_DEPLOYMENT = 40;
const PODS_PER_SHARED_CLAIM = 4;

const want = (count: number, expression?: string): object => ({
  deviceClassName: DRIVER,
  count,
  selectors: expression ? [{ cel: { expression } }] : [],
});
const isModel = (name: string): string => `device.attributes['${DRIVER}'].model == '${name}'`;
const hasMemory = `device.capacity['${DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0`;
const exactly = (request: object): object[] => [{ name: 'gpu', exactly: request }];

const CLAIMS = [
  { requests: exactly(want(1)) },
  { requests: exactly(want(1, hasMemory)) },
  { requests: exactly(want(4, isModel('h100'))) },
  { requests: exactly(want(2)), constraints: [{ matchAttribute: `${DRIVER}/numa` }] },
  {
    requests: [
      {
        name: 'gpu',
        firstAvailable: [
          { name: 'large', ...want(1, isModel('a100')) },
          { name: 'small', ...want(2, isModel('l4')) },
        ],
      },
    ],
  },
];

/** Four fifths of the pods have a template, of five kinds. The others share claims in fours. */
export function withClaims(pods: number): PlanningCase {
  const random = new Random(4);
  const object = (kind: string, name: string, spec: object): KubeObject & { spec: object } => {
    return { apiVersion: API, kind, metadata: { name }, spec };
  };
  const deployment = (name: string, replicas: number, source: object): KubeObject => {
    const size = requesting(500 * random.between(1, 4), 1024 * random.between(2, 8));
    const resourceClaims = [{ name: 'gpu', ...source }];
    return workload(name, { replicas, spec: { ...size, resourceClaims } });
  };
  const templated = Array.from({ length: (0.8 * pods) / PODS_PER_DEPLOYMENT }, (_, at) => [
    object('ResourceClaimTemplate', `app-${at}`, { spec: { devices: CLAIMS[at % CLAIMS.length] } }),
    deployment(`app-${at}`, PODS_PER_DEPLOYMENT, { resourceClaimTemplateName: `app-${at}` }),
  ]);
  const shared = Array.from({ length: (0.2 * pods) / PODS_PER_SHARED_CLAIM }, (_, at) => [
    object('ResourceClaim', `team-${at}`, { devices: CLAIMS[at % 2] }),
    deployment(`team-${at}`, PODS_PER_SHARED_CLAIM, { resourceClaimName: `team-${at}` }),
  ]);
  const selectors = [{ cel: { expression: `device.driver == '${DRIVER}'` } }];
  return {
    name: `${pods.toLocaleString('en')} pods with claims`,
    manifests: [
      ...base(3),
      object('DeviceClass', DRIVER, { selectors }),
      ...[...templated, ...shared].flat(),
    ],
    sizes: [...e2Sizes(), ...gpuSizes()].map((size) => ({ ...size, zones: ['a', 'b', 'c'] })),
  };
}

/** Larger machines are a little cheaper for each GPU. Those with four or more have two NUMA nodes. */
function gpuSizes(): Size[] {
  return Object.entries(MODELS).flatMap(([model, [memory, price]]) =>
    [1, 2, 4, 8].map((count) => {
      const numaNodes = count < 4 ? [0] : [0, 1];
      return {
        id: `${model}-${count}`,
        monthlyPrice: count * price + 100,
        allocatable: { cpu: `${12 * count}`, memory: `${48 * count}Gi` },
        devices: numaNodes.map((numa) => ({
          driver: DRIVER,
          count: count / numaNodes.length,
          attributes: { model: { string: model }, numa: { int: numa } },
          capacity: { memory: { value: `${memory}Gi` } },
        })),
      };
    }),
  );
}
