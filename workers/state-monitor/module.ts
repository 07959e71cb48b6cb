import type { Access } from '../../adapters/kubernetes/client.js';
import { AUTOSCALER_TYPES, Resource } from '../../adapters/kubernetes/paths.js';
import { WorkflowTypes } from '../../workflows/ids.js';
import { READ, to, WATCH } from '../access.js';
import type { FeatureModule } from '../feature.js';

const { stateMonitors, nodes, namespaces, pods, disruptionBudgets } = Resource;

export const stateMonitor: FeatureModule = {
  workflowTypes: WorkflowTypes.stateMonitor,
  isOn: (options) => options.stateMonitor,
  needs: ({ dryRun, monitorNamespaces }) => ({
    crds: [stateMonitors],
    access: [
      ...to(READ, stateMonitors),
      ...to(WATCH, nodes),
      ...to(['get'], namespaces),
      ...(dryRun ? [] : to(['update'], stateMonitors, { subresource: 'status' })),
      ...(dryRun ? [] : to(['update'], stateMonitors, { subresource: 'finalizers' })),
    ],
    accessInUse: [
      ...AUTOSCALER_TYPES.filter((type) => type !== stateMonitors).flatMap((type) =>
        to(WATCH, type),
      ),
      ...(dryRun ? [] : monitorNamespaces.flatMap(accessIn)),
    ],
  }),
  start: async (context) => (await import('./index.js')).startStateMonitor(context),
};

function accessIn(namespace: string): Access[] {
  return [
    ...to([...READ, 'create', 'delete'], pods, { namespace }),
    ...to(['get', 'create', 'update', 'delete'], disruptionBudgets, { namespace }),
    ...[Resource.deployments, Resource.statefulSets].flatMap((type) => [
      ...to(WATCH, type, { namespace }),
      ...to(['get', 'update'], type, { namespace, subresource: 'scale' }),
    ]),
  ];
}
