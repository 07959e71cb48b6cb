import { HOSTNAME, NAMESPACES, REQUIRED, ZONE, ZONES, type Rule, type Scene } from './scene.js';

const EFFECTS = ['NoSchedule', 'NoExecute', 'PreferNoSchedule'];
const APPS = ['web', 'db', 'cache'];
const NODE_LABELS = { [ZONE]: ZONES, disk: ['ssd', 'hdd'], cores: ['2', '10', '010', 'many'] };

const MISMATCH = /node affinity\/selector|\[NodeAffinity\]/;
const SPREAD = /topology spread/;

export const nodeLabels = (scene: Scene) =>
  Object.fromEntries(
    Object.entries(NODE_LABELS).map(([key, values]) => [key, scene.maybe(scene.pick(values), 85)]),
  );

export const taints = (scene: Scene) =>
  scene.some(['gpu', 'spot']).map((key) => ({
    key,
    value: scene.maybe(scene.pick(['x', 'y'])),
    effect: scene.pick(EFFECTS),
  }));

export const tolerations = (scene: Scene) =>
  scene.times(0, 3, () => ({
    effect: scene.maybe(scene.pick(EFFECTS)),
    key: scene.pick(['gpu', 'spot', 'node.kubernetes.io/unschedulable']),
    ...scene.pick([
      { operator: 'Exists' },
      { operator: 'Exists', key: undefined },
      { operator: scene.maybe('Equal'), value: scene.maybe(scene.pick(['x', 'y'])) },
    ]),
  }));

export const identity = (scene: Scene) => ({
  namespace: scene.pick(['default', 'default', 'shop']),
  labels: { app: scene.pick(APPS), version: scene.maybe(scene.pick(['1', '2']), 70) },
});

function requirement(scene: Scene, key, values) {
  const operator = scene.pick(['In', 'In', 'NotIn', 'Exists', 'DoesNotExist']);
  return { key, operator, values: operator.endsWith('In') ? scene.some(values) : undefined };
}

export function nodeTerm(scene: Scene) {
  const matchExpressions = scene.times(1, 2, () =>
    requirement(scene, ...scene.pick(Object.entries(NODE_LABELS))),
  );
  return { matchExpressions };
}

export const nodeAffinity = (nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms } } },
});

function podSelector(scene: Scene) {
  const byLabel = { matchLabels: { app: scene.pick(APPS) } };
  const byExpression = { matchExpressions: [requirement(scene, 'app', APPS)] };
  return scene.pick([byLabel, byLabel, byLabel, byExpression, byExpression, {}, undefined]);
}

function podTerm(scene: Scene, labelSelector = podSelector(scene)) {
  const team = { matchLabels: { team: scene.pick(['red', 'blue']) } };
  const ownValues = { [scene.pick(['matchLabelKeys', 'mismatchLabelKeys'])]: ['version'] };
  return {
    topologyKey: scene.pick([ZONE, HOSTNAME, 'disk']),
    labelSelector,
    namespaces: scene.maybe(scene.some(Object.keys(NAMESPACES)), 25),
    namespaceSelector: scene.maybe(scene.pick([{}, team]), 25),
    ...(labelSelector && scene.maybe(ownValues, 30)),
  };
}

const podRule = (kind, terms) => ({ affinity: { [kind]: { [REQUIRED]: terms } } });

function spread(scene: Scene, extras = () => ({})) {
  const own = identity(scene);
  // A known difference: an empty selector counts no pod for us, and nominated pods alone for the
  // scheduler. So it is tried only in a namespace that has none.
  const isDisputed = (selector) => own.namespace === 'default' && JSON.stringify(selector) === '{}';
  const topologySpreadConstraints = scene.some([ZONE, HOSTNAME, 'disk']).map((topologyKey) => {
    const drawn = podSelector(scene);
    const labelSelector = isDisputed(drawn) ? { matchLabels: { app: own.labels.app } } : drawn;
    return {
      topologyKey,
      labelSelector,
      maxSkew: scene.pick([1, 1, 2]),
      whenUnsatisfiable: 'DoNotSchedule',
      matchLabelKeys: labelSelector && scene.maybe(['version'], 25),
      ...extras(),
    };
  });
  return { ...own, topologySpreadConstraints };
}

export function hostPorts(scene: Scene) {
  const port = scene.pick([80, 81]);
  const protocol = scene.pick([undefined, 'TCP', 'UDP']);
  const hostIP = scene.pick([undefined, '0.0.0.0', '10.0.0.1', '10.0.0.2']);
  const published = { ports: [{ containerPort: 8080, hostPort: port, protocol, hostIP }] };
  const plain = { ports: [{ containerPort: port, protocol }] };
  return scene.pick([
    { containers: [published] },
    { containers: [published] },
    { containers: [plain], hostNetwork: scene.maybe(true, 70) },
    { initContainers: [{ ...published, restartPolicy: scene.maybe('Always') }] },
  ]);
}

const each = (refusal: RegExp, make: (scene: Scene) => object, count = 6): Rule => ({
  refusal,
  probes: (scene) => scene.times(count, count, () => make(scene)),
});

export const placementRules: Record<string, Rule> = {
  taints: each(/untolerated taint/, (scene) => ({ tolerations: tolerations(scene) })),
  cordons: each(/were unschedulable/, (scene) => ({ tolerations: tolerations(scene) }), 3),
  'host ports': each(/free ports/, hostPorts, 8),
  'node selectors': each(MISMATCH, (scene) => ({ nodeSelector: nodeLabels(scene) }), 3),
  'node affinity': each(MISMATCH, (scene) => ({
    ...nodeAffinity(scene.times(1, 2, () => scene.maybe(nodeTerm(scene), 85) ?? {})),
    nodeSelector: scene.maybe({ disk: 'ssd' }, 25),
  })),
  'Gt and Lt': each(
    MISMATCH,
    (scene) => {
      const values = [scene.pick(['2', '9', '10'])];
      const operator = scene.pick(['Gt', 'Lt']);
      return nodeAffinity([{ matchExpressions: [{ key: 'cores', operator, values }] }]);
    },
    3,
  ),
  matchFields: each(
    MISMATCH,
    (scene) => {
      const values = [scene.pick(scene.all('Node')).metadata.name];
      const matchFields = [{ key: 'metadata.name', operator: scene.pick(['In', 'NotIn']), values }];
      return nodeAffinity([{ matchFields, ...scene.maybe(nodeTerm(scene)) }]);
    },
    3,
  ),

  'preferences, which never filter': each(
    MISMATCH,
    (scene) => {
      const preferred = (term) => ({
        preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, ...term }],
      });
      return {
        ...spread(scene, () => ({ whenUnsatisfiable: 'ScheduleAnyway' })),
        nodeSelector: { disk: 'ssd' },
        affinity: {
          nodeAffinity: preferred({ preference: nodeTerm(scene) }),
          podAntiAffinity: preferred({ podAffinityTerm: podTerm(scene) }),
        },
      };
    },
    2,
  ),

  'pod affinity': each(
    /match pod affinity/,
    (scene) => ({
      ...identity(scene),
      ...podRule(
        'podAffinity',
        scene.times(1, 2, () => podTerm(scene)),
      ),
    }),
    10,
  ),
  'the first pod of its kind': each(
    /match pod affinity/,
    (scene) => ({
      labels: { app: scene.pick(['new', 'new', 'other']) },
      ...podRule('podAffinity', [podTerm(scene, { matchLabels: { app: 'new' } })]),
    }),
    3,
  ),
  'pod anti-affinity': each(
    /match pod anti-affinity/,
    (scene) => ({
      ...identity(scene),
      ...podRule(
        'podAntiAffinity',
        scene.times(1, 2, () => podTerm(scene)),
      ),
    }),
    10,
  ),
  "other pods' anti-affinity": {
    refusal: /existing pods anti-affinity/,
    probes(scene) {
      // Only these probes have the label, so that the other rules keep their nodes.
      const noise = () => ({ noise: scene.pick(['loud', 'quiet']) });
      scene.times(3, 3, () =>
        scene.pod({
          ...identity(scene),
          nodeName: scene.pick(scene.all('Node').slice(0, 8)).metadata.name,
          ...podRule('podAntiAffinity', [podTerm(scene, { matchLabels: noise() })]),
        }),
      );
      return scene.times(5, 5, () => {
        const { namespace, labels } = identity(scene);
        return { namespace, labels: { ...labels, ...noise() } };
      });
    },
  },

  'topology spread': each(SPREAD, spread, 10),
  minDomains: each(SPREAD, (scene) => spread(scene, () => ({ minDomains: scene.int(2, 4) }))),
  'spread over eligible nodes': each(
    SPREAD,
    (scene) => {
      const policy = () => scene.pick([undefined, 'Honor', 'Ignore']);
      return {
        ...spread(scene, () => ({ nodeAffinityPolicy: policy(), nodeTaintsPolicy: policy() })),
        ...scene.pick([nodeAffinity([nodeTerm(scene)]), { nodeSelector: { disk: 'ssd' } }, {}]),
        tolerations: tolerations(scene),
      };
    },
    12,
  ),
};
