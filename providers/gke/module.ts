import type { ObjectName } from '../../core/api/names.js';
import { UserError } from '../../core/errors.js';
import { sortedJson } from '../../core/json.js';
import type { ProviderFlag, ProviderModule } from '../provider.js';
import {
  GVISOR,
  withArmToleration,
  withClassToleration,
  withResourceTolerations,
} from './core/admission.js';
import { LAST_APPLIED_LABELS } from './core/api.js';
import { inDrainedPool, POOL_LABEL } from './core/drained-pools.js';
import { starter } from './core/starter.js';

export interface GkeSettings {
  /** Holds a service account's key. With none, Workload Identity was asked for. */
  secret?: ObjectName;
  urls: Record<'container' | 'compute' | 'resourceManager' | 'token', string> & {
    billing?: string;
  };
  /** A project for `doctor` to check, though no resource names it. */
  extraProject?: string;
}

interface GkeFlags {
  googleSecretName?: string;
  googleSecretNamespace: string;
  googleWorkloadIdentity: boolean;
  googleContainerUrl: string;
  googleComputeUrl: string;
  googleResourceManagerUrl: string;
  googleTokenUrl: string;
  googleBillingUrl?: string;
  googleProject?: string;
}

const BILLING_URL = 'https://cloudbilling.googleapis.com/v1';

const FLAGS: ProviderFlag[] = [
  {
    usage: '--google-secret-name <name>',
    help: "Turns GKE on: the Secret whose key.json is a service account's key",
    type: 'optionalName',
  },
  {
    usage: '--google-secret-namespace <name>',
    help: "That Secret's namespace",
    type: 'namespace',
    default: 'kube-system',
  },
  {
    usage: '--google-workload-identity',
    help: "Turns GKE on, with the pod's own identity",
    isPodIdentity: true,
    type: 'boolean',
    default: 'false',
  },
  {
    usage: '--google-container-url <url>',
    help: 'The GKE API',
    type: 'apiUrl',
    default: 'https://container.googleapis.com/v1',
  },
  {
    usage: '--google-compute-url <url>',
    help: 'The Compute Engine API',
    type: 'apiUrl',
    default: 'https://compute.googleapis.com/compute/v1',
  },
  {
    usage: '--google-resource-manager-url <url>',
    help: 'The API that says which permissions we have',
    type: 'apiUrl',
    default: 'https://cloudresourcemanager.googleapis.com/v1',
  },
  {
    usage: '--google-token-url <url>',
    help: 'Where a key is exchanged for tokens',
    type: 'apiUrl',
    default: 'https://oauth2.googleapis.com/token',
  },
  {
    usage: '--google-billing-url <url>',
    help: `The Cloud Billing API, for prices. Unset: ${BILLING_URL}, or none if another Google URL is changed`,
    type: 'apiUrl',
  },
];

const DOCTOR_FLAGS: ProviderFlag[] = [
  {
    usage: '--google-project <id>',
    help: 'Check our permissions there, though no resource names it yet',
    type: 'text',
  },
];

export const gke: ProviderModule<GkeSettings> = {
  name: 'gke',
  specField: 'gke',
  inventoryWorkflowType: 'gkeCluster',
  words: {
    title: 'GKE',
    offering: 'pool',
    apiErrorReason: 'GoogleAPIError',
    turnedOff: 'GKE is turned off. Pass --google-secret-name or --google-workload-identity.',
    // A machine is ours by its name, so only an upgrade brings other candidates.
    boughtMachine: 'the machine, or the successor of the machine,',
    doubts: { OtherMachines: 'An upgrade made more new instances than the autoscaler lost' },
  },
  choosesMachineNames: true,
  providerIdPrefix: 'gce://',
  readyAnnotation: LAST_APPLIED_LABELS,

  locationOf: (spec) => ({ gke: spec.gke }),
  locationKey: ({ gke: id }) => id && `gke/${id.project}/${id.location}/${id.cluster}`,
  confirmedLocation: (spec) => [null, spec.gke],
  offeringScope: ({ gke: id }) => `gke/${id?.project}/${id?.cluster}`,
  sizesOf: ({ gke: { nodePools, poolTemplate = {} } = {} }) => ({
    offeringIDs: nodePools,
    ...(Object.keys(poolTemplate).length > 0 && { poolTemplate: sortedJson(poolTemplate) }),
  }),
  poolsNamedBy: ({ gke: { nodePools = [], adoptedPools = [] } = {} }) => [
    ...nodePools,
    ...adoptedPools.map(({ name }) => name),
  ],
  inDrainedPool,
  admission: {
    nodeLabel: POOL_LABEL,
    runtimeClasses: [GVISOR],
    admit: (spec) => withArmToleration(withClassToleration(withResourceTolerations(spec))),
  },
  starter,
  offlinePrices: async () =>
    (await import(/* webpackIgnore: true */ './core/offline.js')).offlinePrices,

  flags: { heading: 'Google', shared: FLAGS, doctor: DOCTOR_FLAGS },
  settings: readSettings,
  access: ({ secret }) =>
    secret ? [{ verbs: ['get', 'list', 'watch'], resource: 'secrets', ...secret }] : [],
  open: async (settings, context) =>
    (await import(/* webpackIgnore: true */ './cloud.js')).openGke(settings, context),
  diagnose: async (settings, context) =>
    (await import(/* webpackIgnore: true */ './doctor.js')).checkGoogle(settings, context),
};

/** GKE is on when credentials are configured. */
function readSettings(flags: GkeFlags): GkeSettings | undefined {
  const { googleSecretName: name, googleSecretNamespace: namespace } = flags;
  if (name && flags.googleWorkloadIdentity) {
    throw new UserError('Pass --google-secret-name or --google-workload-identity, not both.');
  }
  if (!name && !flags.googleWorkloadIdentity) {
    if (!flags.googleProject) return undefined;
    throw new UserError(
      '--google-project needs --google-secret-name or --google-workload-identity.',
    );
  }
  const urls = {
    container: flags.googleContainerUrl,
    compute: flags.googleComputeUrl,
    resourceManager: flags.googleResourceManagerUrl,
    token: flags.googleTokenUrl,
  };
  // Whoever sends the other calls elsewhere does not expect one to go to Google, with their token.
  const isRedirected = Object.values(urls).some((url) => !FLAGS.some((one) => one.default === url));
  const billing = flags.googleBillingUrl ?? (isRedirected ? undefined : BILLING_URL);
  return {
    secret: name ? { namespace, name } : undefined,
    urls: { ...urls, billing },
    extraProject: flags.googleProject,
  };
}
