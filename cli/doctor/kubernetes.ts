import { unlessStatus, type Access, type KubeClient } from '../../adapters/kubernetes/client.js';
import { PATCH_PODS } from '../../adapters/kubernetes/deletion-cost.js';
import type { Lease } from '../../adapters/kubernetes/lease.js';
import { groupOf, Resource, type ResourceType } from '../../adapters/kubernetes/paths.js';
import { toOpenApi } from '../../core/api/crd.js';
import { DEFINITIONS } from '../../core/api/definitions.js';
import { keyOf, type ObjectName } from '../../core/api/names.js';
import { workerStateOf } from '../../core/groups/worker-state.js';
import { formatDuration } from '../../core/time.js';
import type { WorkerOptions } from '../../workers/options.js';
import { checkCrds, checkPermissions, howToInstall } from '../../workers/preflight.js';
import { failed, ok, skipped, warning, type Verdict } from '../../core/checks.js';

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  'x-kubernetes-preserve-unknown-fields'?: boolean;
}

interface Crd {
  spec: { versions: { name: string; schema?: { openAPIV3Schema: Schema } }[] };
}

type Account = Required<ObjectName>;

const USUAL_ACCOUNT = { namespace: 'kube-system', name: 'vpsie-autoscaler' };

export async function checkDefinitions(kube: KubeClient, types: ResourceType[]): Promise<Verdict> {
  await checkCrds(kube, types);
  const lacking = await Promise.all(types.map((type) => lackingFields(kube, type)));
  const kinds = [...new Set(types.map(({ kind }) => kind))].join(', ') || 'none is needed';
  if (lacking.includes(undefined)) return ok(`Installed: ${kinds}. You may not read their fields.`);
  const fields = lacking.flat();
  if (fields.length === 0) return ok(`Installed and current: ${kinds}.`);
  const outdated = types.filter((_, index) => lacking[index]?.length);
  return failed(
    `They are out of date, and would drop ${fields.slice(0, 4).join(', ')}${fields.length > 4 ? ' and more' : ''}: ` +
      `${howToInstall(outdated)}.`,
  );
}

/** The API server silently drops a field that the installed CRD does not know. */
async function lackingFields(kube: KubeClient, type: ResourceType): Promise<string[] | undefined> {
  const ours = DEFINITIONS.find(({ kind }) => kind === type.kind);
  if (!ours) return [];
  const name = `${type.plural}.${groupOf(type)}`;
  const crd = await unlessStatus(kube.get<Crd>(Resource.crds, { name }), 403);
  const installed = crd?.spec.versions.find((version) => version.name === ours.version);
  const wanted = { properties: { spec: toOpenApi(ours.spec), status: toOpenApi(ours.status) } };
  return installed && missingFrom(installed.schema?.openAPIV3Schema, wanted, type.kind);
}

function missingFrom(installed: Schema | undefined, wanted: Schema, path: string): string[] {
  if (!installed) return [path];
  if (installed['x-kubernetes-preserve-unknown-fields']) return [];
  if (wanted.items) return missingFrom(installed.items, wanted.items, path);
  return Object.entries(wanted.properties ?? {}).flatMap(([name, field]) =>
    missingFrom(installed.properties?.[name], field, `${path}.${name}`),
  );
}

/** The worker's service account, if it exists and we may ask about its rights. */
export async function findAccount(
  kube: KubeClient,
  given: Partial<ObjectName>,
): Promise<Account | undefined> {
  const account = accountOf(given);
  const mayAsk = await kube.may({ verb: 'create', type: Resource.subjectReviews });
  const exists = mayAsk && (await unlessStatus(kube.get(Resource.serviceAccounts, account), 403));
  return exists ? account : undefined;
}

function accountOf(given: Partial<ObjectName>): Account {
  const { namespace = USUAL_ACCOUNT.namespace, name = USUAL_ACCOUNT.name } = given;
  return { namespace, name };
}

/** An administrator's own rights say nothing of the worker's, so ask about its account. */
export async function checkRights(
  kube: KubeClient,
  needed: Access[],
  given: Partial<ObjectName>,
  patchesPods: boolean,
): Promise<Verdict> {
  const account = await findAccount(kube, given);
  if (!account && (given.name ?? given.namespace)) {
    return failed(
      `There is no service account ${keyOf(accountOf(given))}, or you may not ask about it. Check -n and --service-account.`,
    );
  }
  await checkPermissions({ may: (access) => kube.may(access, account) }, needed);
  const found = account
    ? `The service account ${keyOf(account)} has every right that the worker needs.`
    : 'Your own credentials have every right that the worker needs. If it uses others, pass -n or --service-account.';
  if (!patchesPods || (await kube.may(PATCH_PODS, account))) return ok(found);
  return ok(
    `${found} Note: the optional right to patch pods is missing, so more pods are evicted. ` +
      'To grant it, upgrade the chart, or run `kubectl apply -f deploy/rbac`.',
  );
}

export async function checkLease(kube: KubeClient, options: WorkerOptions): Promise<Verdict> {
  if (!options.leaderElection) return skipped('With no leader election there is no Lease to read.');
  const name = { namespace: options.leaderElectionNamespace, name: options.leaderElectionId };
  const { holderIdentity, renewTime = '' } =
    (await kube.get<Lease>(Resource.leases, name))?.spec ?? {};
  const fix = 'Start the worker, or read its log to see why it stopped.';
  if (!holderIdentity) return warning(`Nobody holds the Lease ${keyOf(name)}. ${fix}`);
  const now = Date.now();
  if (workerStateOf({ holderIdentity, renewTime }, now) === 'Running') {
    return ok(`${holderIdentity} leads.`);
  }
  const silence = now - Date.parse(renewTime);
  return warning(`${holderIdentity} has been silent for ${formatDuration(silence)}. ${fix}`);
}
