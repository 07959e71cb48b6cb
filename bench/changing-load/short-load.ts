// A load that is short enough to play in real time, with the group's windows shortened to match.
import { API_VERSION } from '../../core/api/names.js';
import type { KubeObject } from '../../core/api/object.js';
import { PodAnnotation } from '../../sandbox/pod-runner.js';
import type { LoadStep } from '../../simulator/simulate.js';
import { e2Sizes, requesting, workload, type PlanningCase } from '../planning/cases.js';
import { Random } from '../planning/random.js';
import { seededApps, type Need } from './apps.js';

export interface ShortLoad extends PlanningCase {
  load: LoadStep[];
}

const STOP_SECONDS = 2;
const STEP_SECONDS = 15;
/** The last removals take this long after the last change. */
const TAIL_SECONDS = 60;

/** Multiples of the usual load, evenly spaced in time. It rises, shifts to memory, and falls. */
const LEVELS: Record<Need, number[]> = {
  cpu: [1, 2, 1.2, 0.5, 0.4],
  memory: [0.8, 1, 2, 1.2, 0.4],
  neither: [1, 1.6, 1.5, 0.8, 0.5],
};

const GROUP = {
  apiVersion: API_VERSION,
  kind: 'NodeGroup',
  metadata: { name: 'any', namespace: 'kube-system' },
  spec: {
    minNodes: 0,
    maxNodes: 1000,
    scaleDownPolicy: { stabilizationWindowSeconds: 15, cooldownSeconds: 10 },
    disruption: { minNodeAge: '20s' },
  },
};

export function shortLoad(seed: number, seconds: number): ShortLoad {
  const random = new Random(seed);
  const apps = seededApps(20, random).map((app) => ({ ...app, usual: random.between(3, 9) }));
  const load: LoadStep[] = [];
  for (let t = 0; t <= seconds; t += STEP_SECONDS) {
    for (const { name, need, usual } of apps) {
      if (t > 0 && random.between(0, 1) === 0) continue;
      const wanted = (usual * levelAt(LEVELS[need], t / seconds) * random.between(80, 120)) / 100;
      load.push({ t, workload: `default/${name}`, replicas: Math.ceil(wanted) });
    }
  }
  load.push({ ...load.at(-1)!, t: seconds + TAIL_SECONDS });

  // The simulator takes the time that a pod needs to stop from its spec, and the sandbox from this.
  const annotations = { [PodAnnotation.terminateAfter]: `${STOP_SECONDS}s` };
  const deployments = apps.map(({ name, spec }) => {
    const deployment = workload(name, { replicas: 0, spec });
    const template = {
      metadata: { labels: { app: name }, annotations },
      spec: { ...spec, terminationGracePeriodSeconds: STOP_SECONDS },
    };
    return { ...deployment, spec: { ...deployment.spec, template } };
  });
  const budgets = apps
    .filter((_, index) => index % 2 === 0)
    .map(({ name }) => podBudget(name, random.pick([1, '25%'])));
  const agent = workload('agent', { spec: requesting(100, 200) });
  const manifests = [GROUP, agent, ...budgets, ...deployments];
  return { name: `seed ${seed}`, manifests, sizes: e2Sizes(), load };
}

function levelAt(levels: number[], share: number): number {
  const position = share * (levels.length - 1);
  const [from, to] = [levels[Math.floor(position)]!, levels[Math.ceil(position)]!];
  return from + (to - from) * (position % 1);
}

function podBudget(app: string, maxUnavailable: number | string): KubeObject & { spec: object } {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: app, namespace: 'default' },
    spec: { maxUnavailable, selector: { matchLabels: { app } } },
  };
}
