import { deviceRules } from './device-rules.js';
import * as placement from './placement-rules.js';
import { GPU, HUGE_PAGES, OVERHEAD, requests, resourceRules } from './resource-rules.js';
import { asking, NAMESPACES, podSpec, PRIORITIES, Scene, type Rule } from './scene.js';
import { volumeRules } from './volume-rules.js';

const SINGLE_RULES = { ...resourceRules, ...placement.placementRules, ...volumeRules };

export const RULES: Record<string, Rule> = {
  ...SINGLE_RULES,
  'several rules at once': {
    refusal: /Insufficient.*didn't/,
    probes(scene) {
      const mixable = [
        'sidecars',
        'taints',
        'node selectors',
        'pod anti-affinity',
        'topology spread',
      ];
      const pools = mixable.map((name) => SINGLE_RULES[name].probes(scene));
      return scene.times(10, 10, () =>
        Object.assign({}, ...pools.map((pool) => scene.maybe(scene.pick(pool), 60))),
      );
    },
  },
  ...deviceRules,
};

/** What every scene takes for granted. */
export function fixtures() {
  const scene = new Scene(0);
  for (const [name, labels] of Object.entries(NAMESPACES)) {
    const all = { ...labels, 'resource.kubernetes.io/admin-access': 'true' };
    scene.add('v1', 'Namespace', { metadata: { name, labels: all } });
  }
  for (const [name, value] of Object.entries(PRIORITIES)) {
    const fields = { metadata: { name }, value, preemptionPolicy: 'Never' };
    scene.add('scheduling.k8s.io/v1', 'PriorityClass', fields);
  }
  const heavy = { metadata: { name: 'heavy' }, handler: 'vm', overhead: { podFixed: OVERHEAD } };
  scene.add('node.k8s.io/v1', 'RuntimeClass', heavy);
  const limits = [
    { type: 'Container', defaultRequest: { cpu: '500m' }, default: { memory: '512Mi' } },
  ];
  scene.add('v1', 'LimitRange', { metadata: { namespace: 'limited' }, spec: { limits } });
  return scene.objects;
}

export function schedulingScene(seed: number): Scene {
  const scene = new Scene(seed);
  for (const nodeName of addNodes(scene)) scene.times(0, 5, () => addResident(scene, nodeName));
  for (const [name, rule] of Object.entries(RULES)) {
    for (const pod of rule.probes(scene)) scene.probe(name, pod);
  }
  scene.pod({ schedulingGates: [{ name: 'example.com/wait' }] });
  return scene;
}

export function daemonScene(seed: number): Scene {
  const scene = new Scene(seed);
  addNodes(scene);
  const troubles = ['not-ready', 'unreachable', 'disk-pressure', 'memory-pressure', 'pid-pressure'];
  for (const trouble of [...troubles, 'unschedulable', 'network-unavailable']) {
    for (const effect of ['NoSchedule', 'NoExecute']) {
      const taints = [{ key: `node.kubernetes.io/${trouble}`, effect }];
      scene.node({ labels: placement.nodeLabels(scene), taints });
    }
  }
  scene.times(12, 12, (index) => {
    const labels = { daemon: String(index) };
    const spec = podSpec({
      containers: [{ resources: { limits: scene.maybe(requests(scene)) } }],
      hostNetwork: scene.maybe(true),
      tolerations: placement.tolerations(scene),
      nodeSelector: scene.maybe({ disk: 'ssd' }, 25),
      ...scene.maybe(placement.nodeAffinity([placement.nodeTerm(scene)]), 40),
    });
    scene.add('apps/v1', 'DaemonSet', {
      metadata: { namespace: scene.pick(['default', 'limited']) },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
  });
  return scene;
}

function addNodes(scene: Scene): string[] {
  return scene.times(8, 12, () =>
    scene.node({
      labels: placement.nodeLabels(scene),
      taints: scene.maybe(placement.taints(scene), 40),
      unschedulable: scene.maybe(true, 15),
      allocatable: {
        cpu: scene.int(1, 4),
        memory: `${scene.int(1, 4)}Gi`,
        'ephemeral-storage': scene.maybe(`${scene.int(1, 4)}G`, 80),
        [GPU]: scene.maybe(scene.int(1, 3)),
        [HUGE_PAGES]: scene.maybe('4Mi'),
      },
    }),
  );
}

function addResident(scene: Scene, nodeName: string) {
  scene.pod({
    nodeName,
    ...placement.identity(scene),
    ...scene.pick([
      { containers: [asking(requests(scene, 3))] },
      { containers: [{ resources: { limits: { [GPU]: 1, 'ephemeral-storage': '1G' } } }] },
      placement.hostPorts(scene),
    ]),
    ...scene.maybe(scene.pick([{ deleting: true }, { status: { phase: 'Succeeded' } }]), 20),
  });
}
