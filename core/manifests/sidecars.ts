// Containers that admission webhooks add to pods, and that no template shows.
import type { ObjectMeta } from '../api/object.js';
import type { RawContainer, RawPod, RawPodTemplate } from '../scheduling/objects.js';
import type { Manifests } from './manifests.js';
import { titleOf } from './notes.js';
import { containersOf } from './template-changes.js';
import type { Workload } from './workloads.js';

/** Istio, Linkerd, Vault, Dapr and others are asked for a sidecar by a label or an annotation. */
const INJECTION = /inject(ion)?$|^dapr\.io\/enabled$|^istio\.io\/rev$/;

/** Adds the containers that admission put in `pod`, since it will put them in the next pod too. */
export function withInjected(
  template: RawPodTemplate,
  pod: RawPod,
  madeFrom: RawPodTemplate | undefined,
): RawPodTemplate {
  const { spec = {} } = template;
  const running = new Set(containersOf(pod.spec).map(({ name }) => name));
  // With the pod's template unknown, a container that was renamed would look like an injected one.
  if (!madeFrom && containersOf(spec).some(({ name }) => !running.has(name))) return template;
  const declared = new Set([spec, madeFrom?.spec].flatMap(containersOf).map(({ name }) => name));
  const merged = (list: 'containers' | 'initContainers'): RawContainer[] => [
    ...(spec[list] ?? []),
    ...(pod.spec?.[list] ?? []).filter(({ name }) => !declared.has(name)),
  ];
  const lists = { containers: merged('containers'), initContainers: merged('initContainers') };
  return { ...template, spec: { ...spec, ...lists } };
}

/** For a workload that has no pod to show what is injected. */
export function noteUnknownSidecars(workload: Workload, manifests: Manifests): void {
  const namespace = manifests.get('Namespace', workload.metadata.namespace ?? '');
  if (asksForSidecar(workload.spec.template.metadata) ?? asksForSidecar(namespace?.metadata)) {
    manifests.notes.addAbout(titleOf(workload), 'Sidecars that would be injected are not priced');
  }
}

/** Undefined if it does not say. */
function asksForSidecar({ labels, annotations }: Partial<ObjectMeta> = {}): boolean | undefined {
  const said = Object.entries({ ...labels, ...annotations }).filter(([key]) => INJECTION.test(key));
  if (said.length === 0) return undefined;
  return said.some(([, value]) => value !== 'false' && value !== 'disabled');
}
