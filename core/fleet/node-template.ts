import { moduleFor, PROVIDERS } from '../../providers/registry.js';
import { Label, nameFromKey } from '../api/names.js';
import type { NodeGroupSpec } from '../api/node-group.js';
import { sizeLabels, type Labelled } from './requirements.js';

/** The labels that we put on a node. Plans predict them and activities apply them, both from here. */
export function groupLabels(
  group: { key: string; spec: NodeGroupSpec },
  offering: Labelled,
): Record<string, string> {
  const { namespace, name } = nameFromKey(group.key);
  return {
    ...group.spec.labels,
    [Label.managed]: 'true',
    [Label.nodeGroup]: name,
    [Label.nodeGroupNamespace]: namespace,
    ...sizeLabels(offering),
  };
}

/** False for a Node that is known to be another provider's than the group's. */
export function mayBeFrom(
  { spec }: { spec: NodeGroupSpec },
  { providerId }: { providerId?: string },
): boolean {
  if (!providerId) return true;
  const own = moduleFor(spec);
  const known = PROVIDERS.find(
    ({ providerIdPrefix: prefix }) => prefix && providerId.startsWith(prefix),
  );
  return known ? known === own : own.providerIdPrefix === undefined;
}
