// What is known of GKE with no credentials. It loads the built-in table, so it is imported lazily.
import type { OfflinePrices } from '../../provider.js';
import { offeringOfNode } from './node-offering.js';
import { offlineCatalogue } from './offline-catalogue.js';

export const offlinePrices: OfflinePrices = {
  offeringOfNode: (node, spec) => offeringOfNode(node, spec?.gke?.prices),
  catalogue: offlineCatalogue,
};
