// Checks the cluster before the worker starts. Each error says how to fix the problem.
import {
  isStatus,
  KubeError,
  type Access,
  type KubeClient,
} from '../adapters/kubernetes/client.js';
import { groupOf, Resource, type ResourceType } from '../adapters/kubernetes/paths.js';
import { UserError } from '../core/errors.js';
import { crdFolder, DATADOG_CRDS } from '../core/api/crd.js';
import type { KubeObject } from '../core/api/object.js';
import { to } from './access.js';
import type { FeatureModule, Needs } from './feature.js';
import type { WorkerOptions } from './options.js';

export function needsOf(modules: FeatureModule[], options: WorkerOptions): Needs {
  const needs = modules.map((module) => module.needs(options));
  return {
    crds: needs.flatMap(({ crds }) => crds),
    access: [...needs.flatMap(({ access }) => access), ...ownAccess(options)],
  };
}

/** Returns the UID of kube-system, which is the nearest thing that a cluster has to an identity. */
export async function checkCluster(kube: KubeClient, { crds, access }: Needs): Promise<string> {
  try {
    await checkCrds(kube, crds);
    await checkPermissions(kube, access);
    const system = await kube.get<KubeObject>(Resource.namespaces, { name: 'kube-system' });
    if (!system?.metadata.uid) throw new UserError('The cluster has no kube-system namespace.');
    return system.metadata.uid;
  } catch (error) {
    throw error instanceof KubeError ? new UserError(explainKubeError(error)) : error;
  }
}

export function explainKubeError(error: KubeError): string {
  if (isStatus(error, 401, 403)) {
    return `The Kubernetes API server refused the kubeconfig's credentials (${error.message}): renew them, or pass another --kubeconfig or --context.`;
  }
  return `${error.message}. Check that the cluster is up, and --kubeconfig and --context.`;
}

export async function checkCrds(
  kube: Pick<KubeClient, 'serves'>,
  crds: ResourceType[],
): Promise<void> {
  const missing = await lacking(crds, (type) => kube.serves(type));
  if (missing.length === 0) return;
  const names = missing.map((type) => `${type.plural}.${groupOf(type)}`).join(' or ');
  throw new UserError(`The cluster has no CRD ${names}: ${howToInstall(missing)}.`);
}

/** Under a field manager of our own, kubectl refuses to change a CRD that Datadog installed. */
export function howToInstall(crds: ResourceType[]): string {
  const commands = crds.map((type) =>
    crdFolder(groupOf(type)) === DATADOG_CRDS
      ? `\`kubectl apply --server-side --field-manager=vpsie-autoscaler -f ${DATADOG_CRDS}/${type.plural}.yaml\``
      : '`kubectl apply -f deploy/crds`',
  );
  return `upgrade the chart, or run ${[...new Set(commands)].join(' and ')}`;
}

export async function checkPermissions(
  kube: Pick<KubeClient, 'may'>,
  needed: Access[],
): Promise<void> {
  const missing = await lacking(needed, (access) => kube.may(access));
  if (missing.length === 0) return;
  const shown = missing.slice(0, 6).map(describe).join(', ');
  const rest = missing.length > 6 ? ` and ${missing.length - 6} more` : '';
  throw new UserError(
    `The worker's account may not ${shown}${rest}: upgrade the chart, or run \`kubectl apply -f deploy/rbac\`, ` +
      "with the Secret's and the Lease's names changed there if you changed them here.",
  );
}

async function lacking<T>(needs: T[], isMet: (need: T) => Promise<boolean>): Promise<T[]> {
  const met = await Promise.all(needs.map(isMet));
  return needs.filter((_, index) => !met[index]);
}

function describe({ verb, type, subresource, namespace, name }: Access): string {
  const resource = subresource ? `${type.plural}/${subresource}` : type.plural;
  return [verb, resource, name, namespace && `in ${namespace}`].filter(Boolean).join(' ');
}

/** What the process itself needs, whichever features it runs. */
function ownAccess(options: WorkerOptions): Access[] {
  const { leaderElection, leaderElectionNamespace: namespace, leaderElectionId: name } = options;
  const lease = [
    ...to(['get', 'update'], Resource.leases, { namespace, name }),
    ...to(['create'], Resource.leases, { namespace }),
  ];
  const toAct = [...to(['create', 'patch'], Resource.events), ...(leaderElection ? lease : [])];
  return [
    ...to(['get'], Resource.namespaces, { name: 'kube-system' }),
    ...(options.dryRun ? [] : toAct),
  ];
}
