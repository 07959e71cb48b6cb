import { sumOf } from '../../../core/collections.js';
import { Manifests } from '../../../core/manifests/manifests.js';
import { toOfferings } from '../../../core/manifests/offerings.js';
import { clusterOf } from '../../../core/manifests/world.js';
import { estimateSavings } from '../../../core/savings/savings.js';
import { offlinePrices } from '../../../providers/gke/core/offline.js';
import { gke } from '../../../providers/gke/module.js';
import { NOW } from '../../support/builders.js';

export const documentsOf = (value) => [{ value, placeOf: () => 'dump.json' }];

export function estimate(objects, { sizes, nodeGroups = [] } = {}) {
  const cluster = clusterOf(new Manifests(documentsOf(objects)));
  const prices = sizes
    ? { listed: toOfferings(documentsOf(sizes)) }
    : { builtIn: new Map([[gke, offlinePrices]]) };
  return estimateSavings({ cluster, prices, nodeGroups, now: NOW });
}

/** The count of nodes at the end, by type. */
export function typesAfter({ machines }) {
  const kept = machines.filter(({ after }) => after.nodes > 0);
  return Object.fromEntries(
    kept.map(({ type, spot, after }) => [spot ? `${type} spot` : type, after.nodes]),
  );
}

export function sumOfParts({ namespaces, idleMonthlyCost }) {
  return sumOf(namespaces, ({ monthlyCost }) => monthlyCost) + idleMonthlyCost;
}
