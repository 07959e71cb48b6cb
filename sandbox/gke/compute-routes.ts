import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { MINUTE, toTimestamp } from '../../core/time.js';
import type { Call } from '../cloud-simulator.js';
import { kubeEnvOf } from './hosts.js';
import { machineType, zoneSells } from './machine-types.js';
import { COMPUTE, wanted, zoneUrl, type CodedMessage, type Group, type Instance } from './model.js';
import { alreadyExists, invalid, notFound, rateLimited } from './refusals.js';
import { parse, RFC_1035 } from './requests.js';
import { route, type Cloud, type Route, type ZoneOperation } from './route.js';

const ZONE = '/compute/v1/projects/{project}/zones/{zone}';
const GROUP = `${ZONE}/instanceGroupManagers/{group}`;
const GET = 'compute.instanceGroupManagers.get';
const GET_OPERATION = 'compute.zoneOperations.get';
const MAX_BATCH = 1000;
const MAX_PAGE = 500;

const requestId = z.guid().regex(/[1-9a-f]/i);
const newInstance = z.strictObject({ name: z.string().regex(RFC_1035) });
const instanceLink = z.string().regex(/zones\/[^/]+\/instances\/[^/]+$/);
const creation = z.strictObject({ instances: z.array(newInstance).min(1).max(MAX_BATCH) });
const deletion = z.strictObject({
  instances: z.array(instanceLink).min(1).max(MAX_BATCH),
  skipInstancesOnValidationError: z.boolean().optional(),
});

export const COMPUTE_ROUTES = {
  getGroup: route(`GET ${GROUP}`, GET, (cloud, call) => groupRecord(groupAt(cloud, call))),
  createInstances: write('createInstances', ({ instances }, group, { body }) => {
    const names = parse(creation, body).instances.map(({ name }) => name);
    const taken = group.instances.find(({ name }) => names.includes(name));
    if (taken) throw alreadyExists(instanceUrl(group, taken.name));
    for (const name of names) instances.create(group, 'api', name);
    return [];
  }),
  deleteInstances: write('deleteInstances', ({ instances }, group, { body }) => {
    const { instances: urls, skipInstancesOnValidationError } = parse(deletion, body);
    const members = wanted(group).filter(({ name }) =>
      urls.some((url) => url.endsWith(`zones/${group.zone}/instances/${name}`)),
    );
    if (members.length < urls.length && !skipInstancesOnValidationError) {
      throw invalid(`An instance is not a member of ${group.name}, or is being deleted.`);
    }
    const error = instances.deletionErrorIn(group);
    if (error) return members.map(() => error);
    for (const instance of members) instances.delete(instance, 'api');
    return [];
  }),
  resize: write('resize', ({ instances }, group, { query }) => {
    const size = parse(z.string().regex(/^\d+$/), query.get('size'));
    instances.resize(group, Number(size), 'api');
    return [];
  }),
  listManagedInstances: route(`POST ${GROUP}/listManagedInstances`, GET, (cloud, call) => {
    countListing(cloud);
    const { items, nextPageToken } = page(groupAt(cloud, call).instances, cloud, call);
    return { managedInstances: items.map(instanceRecord), nextPageToken };
  }),
  listErrors: route(`GET ${GROUP}/listErrors`, GET, (cloud, call) => {
    const group = groupAt(cloud, call);
    const records = group.errors.map(({ at, instance, error }) => ({
      timestamp: toTimestamp(at),
      error,
      instanceActionDetails: { action: 'CREATING', instance: instanceUrl(group, instance) },
    }));
    return page(records, cloud, call);
  }),
  getZoneOperation: route(`GET ${ZONE}/operations/{name}`, GET_OPERATION, (cloud, call) =>
    operationRecord(operationAt(cloud, call)),
  ),
  waitZoneOperation: route(
    `POST ${ZONE}/operations/{name}/wait`,
    GET_OPERATION,
    async (cloud, call) => {
      const operation = operationAt(cloud, call);
      const left = Math.min(operation.doneAt - Date.now() + 2, 2 * MINUTE);
      if (left > 0) await sleep(left, null, { ref: false });
      return operationRecord(operation);
    },
  ),
  getMachineType: route(
    `GET ${ZONE}/machineTypes/{type}`,
    'compute.machineTypes.get',
    ({ switches }, { params: { zone = '', type = '' } }) => {
      const sold = zoneSells(zone, type, switches) ? machineType(type) : undefined;
      return { ...(sold ?? notFound(`machine type ${type}`)), family: undefined };
    },
  ),
  getInstanceTemplate: route(
    'GET /compute/v1/projects/{project}/regions/{region}/instanceTemplates/{name}',
    'compute.instanceTemplates.get',
    (cloud, call) => {
      const { project, region, name } = call.params;
      const url = `${COMPUTE}/projects/${project}/regions/${region}/instanceTemplates/${name}`;
      const pool = groupsOf(cloud, call).find((group) => templateUrl(group) === url)?.pool;
      if (!pool) notFound(`instance template ${name}`);
      const items = [{ key: 'kube-env', value: kubeEnvOf(pool) }];
      const { machineType, advancedMachineFeatures: features } = pool.settings.config;
      const advancedMachineFeatures = { threadsPerCore: Number(features?.threadsPerCore ?? 0) };
      return { name, properties: { machineType, advancedMachineFeatures, metadata: { items } } };
    },
  ),
};

/**
 * A write that repeats a request id does nothing, and is given the first one's operation.
 *
 * @param act Returns the errors that the operation ends with.
 */
function write(
  verb: string,
  act: (cloud: Cloud, group: Group, call: Call) => CodedMessage[],
): Route {
  return route(`POST ${GROUP}/${verb}`, 'compute.instanceGroupManagers.update', (cloud, call) => {
    const group = groupAt(cloud, call);
    const id = parse(requestId.optional(), call.query.get('requestId') ?? undefined);
    const earlier = id && cloud.zoneOperations.find((each) => each.clientOperationId === id);
    if (earlier) return operationRecord(earlier);
    const errors = act(cloud, group, call);
    const doneAt = Date.now() + cloud.switches.zoneOperationMs;
    const operation = { name: `operation-${randomUUID()}`, doneAt, clientOperationId: id, errors };
    cloud.zoneOperations.push(operation);
    return operationRecord(operation);
  });
}

function countListing({ listings, switches }: Cloud): void {
  if (Date.now() - listings.since >= MINUTE)
    Object.assign(listings, { since: Date.now(), count: 0 });
  if (++listings.count > switches.listingsPerMinute) throw rateLimited();
}

function groupsOf({ clusters }: Cloud, { params }: Call): Group[] {
  return clusters
    .filter(({ project }) => project === params.project)
    .flatMap(({ pools }) => pools.flatMap(({ groups }) => groups));
}

function groupAt(cloud: Cloud, call: Call): Group {
  const { group, zone } = call.params;
  const found = groupsOf(cloud, call).find((each) => each.name === group && each.zone === zone);
  return found ?? notFound(`instance group manager ${group}`);
}

function operationAt({ zoneOperations }: Cloud, { params: { name } }: Call): ZoneOperation {
  return zoneOperations.find((each) => each.name === name) ?? notFound(`operation ${name}`);
}

function page<T>(all: T[], cloud: Cloud, { query }: Call): { items: T[]; nextPageToken?: string } {
  const asked = parse(z.int().min(1).max(MAX_PAGE), Number(query.get('maxResults') ?? MAX_PAGE));
  const start = Number(query.get('pageToken'));
  const end = start + Math.min(asked, cloud.switches.pageSize);
  return { items: all.slice(start, end), ...(end < all.length && { nextPageToken: `${end}` }) };
}

function instanceUrl(group: Group, name: string): string {
  return `${zoneUrl(group)}/instances/${name}`;
}

/** A template never changes: a pool with other settings has another. */
function templateUrl({ pool, zone, baseInstanceName }: Group): string {
  const hash = createHash('sha256').update(kubeEnvOf(pool)).digest('hex').slice(0, 8);
  const region = `projects/${pool.cluster.project}/regions/${zone.replace(/-[^-]+$/, '')}`;
  return `${COMPUTE}/${region}/instanceTemplates/${baseInstanceName.replace(/[^-]+$/, hash)}`;
}

function groupRecord(group: Group): object {
  const doing = (action: Instance['action']): number =>
    group.instances.filter((instance) => instance.action === action).length;
  return {
    name: group.name,
    baseInstanceName: group.baseInstanceName,
    creationTimestamp: group.creationTimestamp,
    instanceTemplate: templateUrl(group),
    targetSize: wanted(group).length,
    listManagedInstancesResults: 'PAGINATED',
    status: { isStable: doing('NONE') === group.instances.length },
    currentActions: {
      none: doing('NONE'),
      creating: doing('CREATING'),
      recreating: doing('RECREATING'),
      deleting: doing('DELETING'),
    },
  };
}

function instanceRecord({ group, name, id, status, action, lastError }: Instance): object {
  // An instance that is still queued has no URL.
  if (action === 'CREATING' && !lastError) return { name, currentAction: action };
  return {
    name,
    id,
    instance: instanceUrl(group, name),
    instanceStatus: status,
    currentAction: action,
    lastAttempt: lastError && { errors: { errors: [lastError] } },
  };
}

function operationRecord({ name, doneAt, clientOperationId, errors }: ZoneOperation): object {
  if (Date.now() < doneAt) return { name, status: 'RUNNING', clientOperationId };
  return { name, status: 'DONE', clientOperationId, error: { errors } };
}
