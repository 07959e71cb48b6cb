// Adds up a pod's resource requests in the same way as kube-scheduler.
import type { RawContainer, RawPod, RawPodSpec } from './objects.js';
import { toResources, type Resources } from './quantity.js';

type RequestReader = (container: RawContainer) => Resources;

export function isSidecar(container: RawContainer): boolean {
  return container.restartPolicy === 'Always';
}

export function requestsOf(pod: RawPod): Resources {
  const spec = pod.spec ?? {};
  const containers = total(spec, requestReaderOf(pod));
  return sum({ ...containers, ...podLevel(spec, containers) }, toResources(spec.overhead));
}

/** During an in-place resize, a container counts as the most that it has or may soon have. */
function requestReaderOf({ spec, status }: RawPod): RequestReader {
  const statuses = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])];
  const infeasible = status?.conditions?.some(
    ({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible',
  );
  return (container) => {
    const { limits, requests } = container.resources ?? {};
    const wanted = toResources({ ...limits, ...requests });
    const reported = statuses.find(({ name }) => name === container.name);
    const resizable = isSidecar(container) || spec?.containers?.includes(container);
    if (!reported?.resources || !resizable) return wanted;
    const held = [reported.resources.requests, reported.allocatedResources].map(toResources);
    return largest(infeasible ? held : [wanted, ...held]);
  };
}

function total(spec: RawPodSpec, read: RequestReader): Resources {
  let sidecars: Resources = {};
  const steps: Resources[] = [];
  for (const container of spec.initContainers ?? []) {
    const running = sum(sidecars, read(container));
    if (isSidecar(container)) sidecars = running;
    else steps.push(running);
  }
  return largest([(spec.containers ?? []).map(read).reduce(sum, sidecars), ...steps]);
}

/** A pod-level limit stands in for the request only where no container makes one. */
function podLevel({ resources }: RawPodSpec, containers: Resources): Resources {
  if (!resources) return {};
  const isHuge = (name: string): boolean => name.startsWith('hugepages-');
  const limits = Object.entries(toResources(resources.limits)).filter(
    ([name]) => isHuge(name) || !(name in containers),
  );
  const named = [...limits, ...Object.entries(toResources(resources.requests))];
  return Object.fromEntries(
    named.filter(([name]) => name === 'cpu' || name === 'memory' || isHuge(name)),
  );
}

function sum(first: Resources, second: Resources): Resources {
  const result = { ...first };
  for (const [name, amount] of Object.entries(second)) result[name] = (result[name] ?? 0) + amount;
  return result;
}

/** The most of each resource that any of them has. */
export function largest(all: Resources[]): Resources {
  const result: Resources = {};
  for (const [name, amount] of all.flatMap((resources) => Object.entries(resources))) {
    result[name] = Math.max(result[name] ?? 0, amount);
  }
  return result;
}
