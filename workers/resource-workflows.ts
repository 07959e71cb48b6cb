// One workflow for each resource of a kind, for as long as the resource exists.
import { keyOf } from '../core/api/names.js';
import type { KubeObject } from '../core/api/object.js';
import { Dispatcher, type DesiredWorkflow, type DispatcherOptions } from './dispatcher.js';

interface Resources<Resource> {
  /** The type of their workflows. */
  type: string;
  /** Their own kind, which a workflow's summary names. */
  kind: string;
  all: () => Resource[];
  idOf: (resource: Resource) => string;
  /** Reads the resource again, from the API server. */
  read: (resource: Resource) => Promise<Resource | undefined>;
  /** A deleted resource keeps its workflow for as long as it has this finalizer. */
  finalizer?: string;
  byNameEvery: number;
}

/** Keeps the workflows running for one term as leader. Returns the way to wake one. */
export function leadResources<Resource extends KubeObject>(
  leadership: DispatcherOptions,
  { type, kind, all, idOf, read, finalizer, byNameEvery }: Resources<Resource>,
): (resource: Resource) => void {
  const workflowOf = (resource: Resource): DesiredWorkflow => {
    const { namespace, name, uid } = resource.metadata;
    return {
      type,
      id: idOf(resource),
      args: [{ namespace, name, uid }],
      summary: `${kind} ${keyOf(resource.metadata)}`,
      isWanted: async () => needsWorkflow(await read(resource), finalizer),
    };
  };
  const wanted = (): Resource[] => all().filter((resource) => needsWorkflow(resource, finalizer));
  const dispatcher = new Dispatcher(leadership);
  void dispatcher.keepRunning({
    types: [type],
    list: () => wanted().map(workflowOf),
    byNameEvery,
    // A deletion while no replica led was never signalled, and the workflow has no timer to notice.
    wakesOrphans: true,
  });
  return (resource) => dispatcher.wake(workflowOf(resource));
}

/** Once the finalizer is off a deleted resource, whatever still keeps it needs no workflow of ours. */
export function needsWorkflow(resource: KubeObject | undefined, finalizer?: string): boolean {
  if (!resource) return false;
  const { deletionTimestamp, finalizers = [] } = resource.metadata;
  return !deletionTimestamp || finalizers.some((each) => each === finalizer);
}
