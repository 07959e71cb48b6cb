import { Label, type ObjectName } from '../../core/api/names.js';
import type { SizeChoice } from '../../core/fleet/group.js';
import { VPSIE_DRIVER } from '../../core/scheduling/storage.js';
import type { ProviderFlag, ProviderModule } from '../provider.js';
import { withVpsieDriver } from './core/volumes.js';

export interface VpsieSettings {
  secret: ObjectName;
  resourceIdentifier?: string;
  datacenterId?: string;
  requestsPerMinute: number;
  isOnlyBuyer: boolean;
  /** Monthly, by size id. */
  prices?: Record<string, number>;
}

interface VpsieFlags {
  vpsie: boolean;
  vpsieSecretName: string;
  vpsieSecretNamespace: string;
  resourceIdentifier?: string;
  defaultDatacenterId?: string;
  defaultOfferingIds?: string[];
  kubeSizeId?: number;
  vpsiePrices?: Record<string, number>;
  vpsieRateLimit: number;
  vpsieOnlyBuyer: boolean;
}

const FLAGS: ProviderFlag[] = [
  {
    usage: '--vpsie',
    help: 'False is for GKE alone: the Secret is not read, and needs no rights',
    type: 'boolean',
    default: 'true',
  },
  {
    usage: '--vpsie-secret-name <name>',
    help: 'The Secret that holds the credentials',
    type: 'name',
    default: 'vpsie-secret',
  },
  {
    usage: '--vpsie-secret-namespace <name>',
    help: "That Secret's namespace",
    type: 'namespace',
    default: 'kube-system',
  },
  {
    usage: '--resource-identifier <uuid>',
    help: "The VPSie cluster, for groups that name none. Unset: the Secret's",
    type: 'text',
  },
  {
    usage: '--default-datacenter-id <id>',
    help: 'The datacenter, for groups that name none',
    type: 'text',
  },
  {
    usage: '--default-offering-ids <ids>',
    help: 'Comma-separated sizes, for groups that name none',
    type: 'list',
  },
  {
    usage: '--kube-size-id <id>',
    help: 'The one size to buy, for groups that name none',
    type: 'integer',
  },
  {
    usage: '--vpsie-prices <prices>',
    help: 'Monthly prices by size id, such as 12=20,13=38.50, for sizes that VPSie gives none for',
    type: 'prices',
  },
  {
    usage: '--vpsie-rate-limit <count>',
    help: 'Requests to VPSie a minute',
    type: 'positiveInteger',
    default: '100',
  },
  {
    usage: '--vpsie-only-buyer',
    help: 'Nobody else adds workers to the VPSie cluster, so a new one that fits a request is ours',
    type: 'boolean',
    default: 'false',
  },
];

export const vpsie: ProviderModule<VpsieSettings> = {
  name: 'vpsie',
  inventoryWorkflowType: 'vpsieCluster',
  words: {
    title: 'VPSie',
    offering: 'size',
    apiErrorReason: 'VPSieAPIError',
    turnedOff: 'VPSie is turned off by --vpsie=false. A NodeGroup for GKE needs spec.gke.',
    boughtMachine: 'the machine',
    doubts: {
      RequestUnconfirmed:
        'Nothing shows that our request made it. If nobody else adds workers, --vpsie-only-buyer spares you this question',
    },
  },
  choosesMachineNames: false,
  clusterWideDriver: VPSIE_DRIVER,

  locationOf: ({ resourceIdentifier, datacenterID }) => ({ resourceIdentifier, datacenterID }),
  locationKey: ({ resourceIdentifier: id }) => (id ? `vpsie/${id}` : undefined),
  confirmedLocation: ({ resourceIdentifier }) => [resourceIdentifier, null],
  groupDefaults(spec, { resourceIdentifier, datacenterID, kubeSizeID, offeringIDs }) {
    // The two are one choice: a default kubeSizeID would override the group's own offeringIDs.
    const sizes = kubeSizeID ? { kubeSizeID } : { offeringIDs };
    return { resourceIdentifier, datacenterID, ...unlessNamed(spec, sizes) };
  },
  offeringScope: () => 'vpsie',
  defaultSizes({ kubeSizeId, defaultOfferingIds }: VpsieFlags) {
    if (kubeSizeId) return { kubeSizeID: kubeSizeId };
    return defaultOfferingIds?.length ? { offeringIDs: defaultOfferingIds } : {};
  },
  sizesOf: unlessNamed,
  completeOfferings: withVpsieDriver,
  nodeLabels(group, record): Record<string, string> {
    const datacenter = group.datacenterID || record.datacenterID;
    return datacenter ? { [Label.datacenter]: datacenter } : {};
  },

  flags: { heading: 'VPSie', shared: FLAGS },
  settings(flags: VpsieFlags) {
    if (!flags.vpsie) return undefined;
    return {
      secret: { namespace: flags.vpsieSecretNamespace, name: flags.vpsieSecretName },
      // Charts pass an empty string for a flag that is not set.
      resourceIdentifier: flags.resourceIdentifier || undefined,
      datacenterId: flags.defaultDatacenterId || undefined,
      requestsPerMinute: flags.vpsieRateLimit,
      isOnlyBuyer: flags.vpsieOnlyBuyer,
      prices: flags.vpsiePrices,
    };
  },
  access: ({ secret }) => [{ verbs: ['get', 'list', 'watch'], resource: 'secrets', ...secret }],
  async open(settings, context) {
    const { VpsieCloud } = await import(/* webpackIgnore: true */ './cloud.js');
    return new VpsieCloud(settings, context).start();
  },
};

function unlessNamed({ kubeSizeID, offeringIDs }: SizeChoice, defaults: SizeChoice): SizeChoice {
  return kubeSizeID !== undefined || offeringIDs?.length ? {} : defaults;
}
