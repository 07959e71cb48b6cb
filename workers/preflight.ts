// What must be true of the cluster before the worker starts, each with its fix.
import {
  isStatus,
  KubeError,
  type Access,
  type KubeClient,
} from '../adapters/kubernetes/client.js';
import { groupOf, Resource, type ResourceType } from '../adapters/kubernetes/paths.js';
import { STOP_SWITCH_NAME } from '../adapters/kubernetes/stop-switch.js';
import { UserError } from '../core/errors.js';
import type { KubeObject } from '../core/resources/object.js';
import type { WorkerOptions } from './options.js';

const WATCH = ['list', 'watch'];
const READ = ['get', ...WATCH];

/** Returns the UID of kube-system, which is the nearest thing that a cluster has to an identity. */
export async function checkCluster(kube: KubeClient, options: WorkerOptions): Promise<string> {
  try {
    await checkCrds(kube);
    await checkPermissions(kube, options);
    const system = await kube.get<KubeObject>(Resource.namespaces, { name: 'kube-system' });
    if (!system?.metadata.uid) throw new UserError('The cluster has no kube-system namespace.');
    return system.metadata.uid;
  } catch (error) {
    throw error instanceof KubeError ? new UserError(explain(error)) : error;
  }
}

function explain(error: KubeError): string {
  if (isStatus(error, 401, 403)) {
    return `The Kubernetes API server refused the kubeconfig's credentials (${error.message}): renew them, or pass another --kubeconfig or --context.`;
  }
  return `${error.message}. Check that the cluster is up, and --kubeconfig and --context.`;
}

export async function checkCrds(kube: KubeClient): Promise<void> {
  const missing = await lacking([Resource.nodeGroups, Resource.vpsieNodes], (t) => kube.serves(t));
  if (missing.length === 0) return;
  const names = missing.map((type) => `${type.plural}.${groupOf(type)}`).join(' or ');
  throw new UserError(`The cluster has no CRD ${names}: run \`kubectl apply -f deploy/crds\`.`);
}

async function checkPermissions(kube: KubeClient, options: WorkerOptions): Promise<void> {
  const missing = await lacking(neededAccess(options), (access) => kube.may(access));
  if (missing.length === 0) return;
  const shown = missing.slice(0, 6).map(describe).join(', ');
  const rest = missing.length > 6 ? ` and ${missing.length - 6} more` : '';
  throw new UserError(
    `The worker's account may not ${shown}${rest}: run \`kubectl apply -f deploy/rbac.yaml\`, ` +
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

function to(verbs: string[], type: ResourceType, where?: Partial<Access>): Access[] {
  return verbs.map((verb) => ({ verb, type, ...where }));
}

function neededAccess(options: WorkerOptions): Access[] {
  const secret = { namespace: options.vpsieSecretNamespace, name: options.vpsieSecretName };
  const { nodeGroups, vpsieNodes, nodes, pods, namespaces, daemonSets, disruptionBudgets } =
    Resource;
  const { volumes, claims, storageClasses, csiNodes, limitRanges } = Resource;
  const watched = [
    daemonSets,
    disruptionBudgets,
    volumes,
    claims,
    storageClasses,
    csiNodes,
    limitRanges,
  ];
  return [
    ...[nodeGroups, vpsieNodes, nodes, pods, namespaces].flatMap((type) => to(READ, type)),
    ...watched.flatMap((type) => to(WATCH, type)),
    ...to(READ, Resource.secrets, secret),
    ...to(READ, Resource.configMaps, { namespace: secret.namespace, name: STOP_SWITCH_NAME }),
    ...(options.dryRun ? [] : accessToAct(options)),
  ];
}

function accessToAct(options: WorkerOptions): Access[] {
  const { leaderElection, leaderElectionNamespace: namespace, leaderElectionId: name } = options;
  const lease = [
    ...to(['get', 'update'], Resource.leases, { namespace, name }),
    ...to(['create'], Resource.leases, { namespace }),
  ];
  return [
    ...to(['create', 'update'], Resource.nodeGroups),
    ...to(['create', 'update', 'delete'], Resource.vpsieNodes),
    ...[Resource.nodeGroups, Resource.vpsieNodes].flatMap((type) =>
      to(['update'], type, { subresource: 'status' }),
    ),
    ...to(['update', 'delete'], Resource.nodes),
    ...to(['delete'], Resource.pods),
    ...to(['patch'], Resource.pods, { subresource: 'status' }),
    ...to(['create'], Resource.pods, { subresource: 'eviction' }),
    ...to(['create', 'patch'], Resource.events),
    ...to(['list'], Resource.volumeAttachments),
    ...(leaderElection ? lease : []),
  ];
}
