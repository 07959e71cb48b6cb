// The API server applies defaults to a Pod but not to a pod template, so we apply them ourselves.
import { keyOf } from '../api/names.js';
import { copyOf } from '../collections.js';
import type {
  Quantities,
  RawContainer,
  RawDaemonSet,
  RawLimitRange,
  RawPod,
  RawPodSpec,
  RawPodTemplate,
  Toleration,
} from './objects.js';
import { toPod, type Pod } from './pod.js';

export interface LimitRange {
  key: string;
  namespace: string;
  /** For each container that names neither a request nor a limit. */
  defaultRequests: Quantities;
}

export interface DaemonSet {
  key: string;
  namespace: string;
  name: string;
  template: RawPodTemplate;
}

const DAEMON_TOLERATIONS = [
  tolerate('not-ready', 'NoExecute'),
  tolerate('unreachable', 'NoExecute'),
  tolerate('disk-pressure', 'NoSchedule'),
  tolerate('memory-pressure', 'NoSchedule'),
  tolerate('pid-pressure', 'NoSchedule'),
  tolerate('unschedulable', 'NoSchedule'),
];

export function toLimitRange({ metadata, spec }: RawLimitRange): LimitRange {
  const namespace = metadata.namespace ?? 'default';
  const defaultRequests: Quantities = {};
  for (const limit of spec?.limits ?? []) {
    if (limit.type !== 'Container') continue;
    Object.assign(defaultRequests, limit.min, limit.max, limit.default, limit.defaultRequest);
  }
  return { key: keyOf({ namespace, name: metadata.name }), namespace, defaultRequests };
}

export function toDaemonSet({ metadata, spec }: RawDaemonSet): DaemonSet {
  const { name, namespace = 'default' } = metadata;
  const { metadata: podMetadata, spec: podSpec = {} } = spec?.template ?? {};
  const trimmed = mapContainers(podSpec, ({ name, restartPolicy, resources, ports }) => {
    return { name, restartPolicy, resources, ports };
  });
  const template = { metadata: { labels: podMetadata?.labels }, spec: trimmed };
  return { key: keyOf({ namespace, name }), namespace, name, template };
}

/** The pod as the API server would store it: limits, then LimitRanges, fill in its requests. */
export function withPodDefaults(pod: RawPod, limitRanges: LimitRange[]): RawPod {
  const defaults: Quantities = {};
  for (const { namespace, defaultRequests } of limitRanges.toReversed()) {
    if (namespace !== (pod.metadata.namespace ?? 'default')) continue;
    Object.assign(defaults, defaultRequests);
  }
  const spec = mapContainers(pod.spec ?? {}, (container) => {
    const { limits, requests } = container.resources ?? {};
    return {
      ...container,
      resources: { limits, requests: { ...defaults, ...limits, ...requests } },
    };
  });
  return { ...pod, spec };
}

/** The claim of an ephemeral volume is made with its pod, and would look missing until then. */
export function withoutEphemeralVolumes(spec: RawPodSpec): RawPodSpec {
  return { ...spec, volumes: spec.volumes?.filter(({ ephemeral }) => !ephemeral) };
}

/** The pod that the DaemonSet would put on any node that admits it. */
export function daemonPod(daemonSet: DaemonSet, limitRanges: LimitRange[]): Pod {
  const { name, namespace, template } = daemonSet;
  const tolerations = [
    ...(template.spec?.tolerations ?? []),
    ...DAEMON_TOLERATIONS,
    ...(template.spec?.hostNetwork ? [tolerate('network-unavailable', 'NoSchedule')] : []),
  ];
  const raw = {
    metadata: { name, namespace, labels: template.metadata?.labels },
    spec: { ...template.spec, tolerations },
  };
  const pod = toPod(withPodDefaults(raw, limitRanges));
  return copyOf(pod, { daemon: true, owner: { kind: 'DaemonSet', name }, claims: [] });
}

function mapContainers(spec: RawPodSpec, change: (each: RawContainer) => RawContainer): RawPodSpec {
  return {
    ...spec,
    containers: spec.containers?.map(change),
    initContainers: spec.initContainers?.map(change),
  };
}

function tolerate(condition: string, effect: string): Toleration {
  return { key: `node.kubernetes.io/${condition}`, operator: 'Exists', effect };
}
