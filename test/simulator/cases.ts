// Generated clusters and loads. A case is plain data, which the checker reads too.
import fc from 'fast-check';
import { prefersAway, prefersNodes, prefersSpread } from '../support/constraints.js';
import { nodeGroup, podSpec, workload } from '../support/manifests.js';
import { DAY, play, podBudget } from './play.js';

const ZONE = 'topology.kubernetes.io/zone';
const HOSTNAME = 'kubernetes.io/hostname';

/** The events name no zone, so each zone has sizes of its own. Amounts are millicores and MiB. */
const SIZES = ['a', 'b'].flatMap((zone) =>
  [
    { name: 'small', cpu: 2000, memory: 4096, price: 22 },
    { name: 'roomy', cpu: 4000, memory: 16384, price: 55 },
    { name: 'large', cpu: 8000, memory: 16384, price: 75 },
  ].map(({ name, ...size }) => ({ ...size, id: `${name}-${zone}`, zone })),
);
const AGENT = { cpu: 100, memory: 128 };

const sometimes = (...values) => fc.constantFrom(undefined, undefined, ...values);

const app = fc.record({
  kind: fc.constantFrom('Deployment', 'Deployment', 'Deployment', 'StatefulSet'),
  cpu: fc.constantFrom(500, 250, 1000, 1500, 3000),
  memory: fc.constantFrom(256, 1024, 3072, 6144),
  rule: sometimes(
    undefined,
    'apart',
    'spread',
    'pinned',
    'prefersApart',
    'prefersSpread',
    'prefersZone',
  ),
  budget: sometimes(
    { maxUnavailable: 1 },
    { maxUnavailable: '25%' },
    { minAvailable: 2 },
    { maxUnavailable: 0 },
  ),
  startSeconds: fc.constantFrom(1, 1, 45),
  stopSeconds: fc.constantFrom(0, 0, 30),
  replicas: fc.integer({ min: 0, max: 8 }),
});

const group = fc.record({
  minNodes: fc.constantFrom(0, 0, 1, 2),
  maxNodes: fc.constantFrom(50, 50, 6, 3),
  optimizeFor: fc.constantFrom('Balanced', 'Cost', 'Latency'),
  limits: sometimes(undefined, { cpu: 16 }, { monthlyCost: 200 }),
  disruption: sometimes(
    { budgets: [{ nodes: 1 }] },
    { budgets: [{ nodes: '100%' }] },
    { billingPeriod: '1h' },
  ),
  headroom: sometimes(undefined, { pods: [{ count: 2, requests: { cpu: '1' } }] }, { percent: 25 }),
});

const change = fc.record({
  afterSeconds: fc.constantFrom(1800, 20, 300, 660, 7200),
  app: fc.nat(4),
  replicas: fc.integer({ min: 0, max: 12 }),
});

export const anyCase = fc.record({
  apps: fc.array(app, { minLength: 1, maxLength: 5 }),
  groups: fc.array(group, { minLength: 1, maxLength: 2 }),
  changes: fc.array(change, { maxLength: 16, size: 'max' }),
  mostNodes: sometimes(undefined, 7),
  stockOuts: sometimes(undefined, 0.2),
  seed: fc.nat(9),
});

/** The load changes for a while, and then stays as it is for that many days. */
export function playCase(each, days = 4) {
  const { apps: drawn, groups: specs, changes, mostNodes, stockOuts, seed } = each;
  const apps = drawn.map((one, index) => ({ ...one, name: `app${index}` }));
  const groups = specs.map((spec, index) => ({ ...spec, name: `group${index}` }));
  const rows = apps.map(({ name, replicas }) => [0, name, replicas]);
  for (const { afterSeconds, app: index, replicas } of changes) {
    rows.push([rows.at(-1)[0] + afterSeconds, apps[index % apps.length].name, replicas]);
  }
  const [lastChange, ...last] = rows.at(-1);
  rows.push([lastChange + days * DAY, ...last]);

  const items = [
    ...groups.map(({ name, ...spec }) => nodeGroup(name, spec)),
    workload('DaemonSet', 'agent', { pod: podSpec(quantities(AGENT)) }),
    ...apps.flatMap(manifestsOf),
  ];
  const sizes = SIZES.map((size) => ({
    id: size.id,
    monthlyPrice: size.price,
    zones: [size.zone],
    allocatable: quantities(size),
  }));
  const asFiles = JSON.parse(JSON.stringify(items));
  const run = play(asFiles, rows, { sizes, limits: { nodes: mostNodes }, stockOuts, seed });
  return { ...run, apps, groups, rows, mostNodes, sizes: SIZES, agent: AGENT };
}

function quantities({ cpu, memory }) {
  return { cpu: `${cpu}m`, memory: `${memory}Mi` };
}

function manifestsOf(one) {
  const { name, kind, rule, budget, startSeconds, stopSeconds } = one;
  const labelSelector = { matchLabels: { app: name } };
  const apart = [{ topologyKey: HOSTNAME, labelSelector }];
  const rules = {
    apart: {
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: apart } },
    },
    spread: {
      topologySpreadConstraints: [
        { topologyKey: ZONE, maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', labelSelector },
      ],
    },
    pinned: { nodeSelector: { [ZONE]: 'b' } },
    prefersApart: prefersAway(HOSTNAME, name),
    prefersSpread: prefersSpread(ZONE, name),
    prefersZone: prefersNodes([1, ZONE, 'b']),
  };
  const pod = podSpec(quantities(one), {
    ...rules[rule],
    terminationGracePeriodSeconds: stopSeconds,
  });
  pod.containers[0].readinessProbe = { initialDelaySeconds: startSeconds };
  return [workload(kind, name, { pod }), ...(budget ? [podBudget(name, budget)] : [])];
}
