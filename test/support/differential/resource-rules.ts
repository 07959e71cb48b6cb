// Amounts lie on a coarse grid, so that many pods fit a node exactly or miss it by one step.
import { asking, pinnedTo, type Rule, type Scene } from './scene.js';

export const GPU = 'example.com/gpu';
export const HUGE_PAGES = 'hugepages-2Mi';
export const OVERHEAD = { cpu: '250m', memory: '256Mi' };

const SHORT = /Insufficient (cpu|memory)/;

const cpu = (scene: Scene, steps = 6) => `${250 * scene.int(0, steps)}m`;
const memory = (scene: Scene, steps = 6) => `${256 * scene.int(0, steps)}Mi`;
export const requests = (scene: Scene, steps = 6) => ({
  cpu: scene.maybe(cpu(scene, steps), 80),
  memory: scene.maybe(memory(scene, steps)),
});
const containers = (scene: Scene) => scene.times(1, 3, () => asking(requests(scene, 4)));
const initContainers = (scene: Scene, sidecarPercent) =>
  scene.times(1, 3, () => ({
    ...asking(requests(scene)),
    restartPolicy: scene.maybe('Always', sidecarPercent),
  }));

/** Measures a node's free CPU to the step. */
const ladder = (node, pod = {}) =>
  [250, 500, 750, 1000, 1250, 1500, 1750, 2000].map((amount) => ({
    containers: [asking({ cpu: `${amount}m` })],
    ...pinnedTo(node),
    ...pod,
  }));

const each = (refusal: RegExp, make: (scene: Scene) => object): Rule => ({
  refusal,
  probes: (scene) => scene.times(5, 5, () => make(scene)),
});

export const resourceRules: Record<string, Rule> = {
  'the sum of containers': each(SHORT, (scene) => ({ containers: containers(scene) })),
  'init containers': each(SHORT, (scene) => ({
    containers: containers(scene),
    initContainers: initContainers(scene, 0),
  })),
  sidecars: each(SHORT, (scene) => ({
    containers: [asking(requests(scene, 2))],
    initContainers: initContainers(scene, 60),
  })),
  overhead: each(SHORT, (scene) => ({
    containers: containers(scene),
    runtimeClassName: 'heavy',
    overhead: OVERHEAD,
  })),
  'pod-level resources': each(SHORT, (scene) => {
    const amount = { cpu: `${250 * scene.int(2, 10)}m` };
    return {
      containers: [asking({ cpu: scene.maybe(cpu(scene, 2)), memory: memory(scene) })],
      resources: scene.pick([{ requests: amount }, { limits: amount }]),
      ...scene.maybe({ runtimeClassName: 'heavy', overhead: OVERHEAD }),
    };
  }),
  'limits as requests': each(SHORT, (scene) => ({
    containers: scene.times(1, 2, () => ({
      resources: { limits: requests(scene, 8), requests: scene.maybe({ cpu: '0' }, 30) },
    })),
  })),
  'LimitRange defaults': each(SHORT, (scene) => ({
    namespace: 'limited',
    containers: scene.times(1, 4, () => ({ resources: { limits: scene.maybe(requests(scene)) } })),
    initContainers: scene.maybe([{ restartPolicy: scene.maybe('Always') }]),
  })),
  'extended resources': each(/Insufficient example.com/, (scene) => ({
    containers: scene.times(1, 2, () => ({ resources: { limits: { [GPU]: scene.int(0, 2) } } })),
  })),
  'huge pages': each(/Insufficient hugepages/, (scene) => ({
    containers: [
      { resources: { limits: { cpu: '1m', [HUGE_PAGES]: `${2 * scene.int(1, 3)}Mi` } } },
    ],
  })),
  'ephemeral storage': each(/Insufficient ephemeral-storage/, (scene) => ({
    containers: [asking({ 'ephemeral-storage': `${scene.int(1, 4)}G` })],
  })),

  quantities: {
    refusal: SHORT,
    probes(scene) {
      const node = scene.node({ allocatable: { cpu: '2007m', memory: '1G' } });
      const cpus = ['2.007', '2007001u', '2006999999n', '2.0071', '2.', '.5', '2007e-3', '21E-1'];
      const memories = ['1e9', '1000000k', '1Gi', '953.67Mi', '953.68Mi', '1000000000001m', '1E'];
      return scene.times(6, 6, () => ({
        ...pinnedTo(node),
        containers: [
          asking(scene.pick([{ cpu: scene.pick(cpus) }, { memory: scene.pick(memories) }])),
        ],
      }));
    },
  },

  'the pod count': {
    refusal: /Too many pods/,
    probes(scene) {
      const nodeName = scene.node({ allocatable: { pods: '2' } });
      scene.times(1, 2, () => scene.pod({ nodeName }));
      return [{}];
    },
  },

  'zero requests on an overfull node': {
    refusal: SHORT,
    probes(scene) {
      const nodeName = scene.node();
      scene.pod({ nodeName, containers: [asking({ cpu: '3' })] });
      const amounts = [{}, { cpu: '0', memory: '1Gi' }, { cpu: '1m' }];
      return amounts.map((amount) => ({ ...pinnedTo(nodeName), containers: [asking(amount)] }));
    },
  },

  'finished and terminating pods': {
    refusal: SHORT,
    probes(scene) {
      const nodeName = scene.node();
      const states = [
        { status: { phase: 'Succeeded' } },
        { status: { phase: 'Failed' } },
        { deleting: true },
      ];
      for (const state of states) {
        scene.pod({
          nodeName,
          containers: [asking({ cpu: `${250 * scene.int(1, 4)}m` })],
          ...state,
        });
      }
      return ladder(nodeName);
    },
  },

  'in-place resize': {
    refusal: SHORT,
    probes(scene) {
      const nodeName = scene.node();
      const amount = () => ({ cpu: `${250 * scene.int(1, 3)}m` });
      const reported = (name) => ({
        name,
        allocatedResources: scene.maybe(amount(), 80),
        ...scene.maybe(asking(amount()), 80),
      });
      const reason = scene.pick(['Infeasible', 'Deferred', undefined]);
      scene.pod({
        nodeName,
        containers: [asking(amount()), asking(amount())],
        initContainers: [{ ...asking(amount()), restartPolicy: scene.maybe('Always') }],
        status: {
          phase: 'Running',
          conditions: reason && [{ type: 'PodResizePending', status: 'True', reason }],
          containerStatuses: [reported('app0'), reported('app1')],
          initContainerStatuses: [reported('init0')],
        },
      });
      return ladder(nodeName);
    },
  },

  'nominated pods': {
    refusal: SHORT,
    probes(scene) {
      const nominatedNodeName = scene.node();
      const priority = () => scene.pick(['low', 'usual', 'high']);
      scene.times(2, 2, () =>
        scene.pod({
          labels: { app: 'web' },
          priority: priority(),
          containers: [asking({ cpu: `${250 * scene.int(1, 4)}m` })],
          status: { nominatedNodeName },
        }),
      );
      return ladder(nominatedNodeName, { priority: priority() });
    },
  },
};
