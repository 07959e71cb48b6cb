import type * as api from '../core/api.js';
import { path, type Call, type Connection } from './connection.js';
import * as replies from './replies.js';

const PAGE_SIZE = '500';

const zonePath = ({ project, zone }: api.ZoneRef): string =>
  path`projects/${project}/zones/${zone}`;
const groupPath = (group: api.GroupRef): string =>
  zonePath(group) + path`/instanceGroupManagers/${group.name}`;

/** The Compute Engine API. It ignores a write that repeats a request id, which is a UUID. */
export class ComputeApi {
  constructor(private readonly connection: Connection) {}

  getGroup(group: api.GroupRef): Promise<api.InstanceGroup> {
    return this.connection.call({
      action: `read instance group ${group.name}`,
      method: 'GET',
      path: groupPath(group),
      reply: replies.instanceGroup,
    });
  }

  /** At most 1000 names. */
  createInstances(
    group: api.GroupRef,
    names: string[],
    requestId: string,
  ): Promise<api.ZoneOperation> {
    return this.write({
      action: `add instances to ${group.name}`,
      path: `${groupPath(group)}/createInstances`,
      query: { requestId },
      body: { instances: names.map((name) => ({ name })) },
    });
  }

  /** Skips those that are gone or going, so it is safe to repeat. At most 1000 names. */
  deleteInstances(group: api.GroupRef, names: string[]): Promise<api.ZoneOperation> {
    const instances = names.map((name) => `zones/${group.zone}/instances/${name}`);
    return this.write({
      action: `delete instances of ${group.name}`,
      path: `${groupPath(group)}/deleteInstances`,
      body: { instances, skipInstancesOnValidationError: true },
    });
  }

  /** Shrinking this way takes any instances, so use it only to grow. */
  resizeGroup(group: api.GroupRef, size: number): Promise<api.ZoneOperation> {
    return this.write({
      action: `resize ${group.name}`,
      path: `${groupPath(group)}/resize`,
      query: { size: String(size) },
    });
  }

  getTemplate({ project, region, name }: api.TemplateRef): Promise<api.InstanceTemplate> {
    const scope = region ? path`regions/${region}` : 'global';
    return this.connection.call({
      action: `read instance template ${name}`,
      method: 'GET',
      path: path`projects/${project}/` + scope + path`/instanceTemplates/${name}`,
      reply: replies.instanceTemplate,
    });
  }

  listManagedInstances(group: api.GroupRef): Promise<api.ManagedInstance[]> {
    return this.allPages({
      action: `list the instances of ${group.name}`,
      method: 'POST',
      path: `${groupPath(group)}/listManagedInstances`,
      reply: replies.managedInstances,
    });
  }

  getOperation(zone: api.ZoneRef, name: string): Promise<api.ZoneOperation> {
    return this.connection.call({
      action: `read operation ${name}`,
      method: 'GET',
      path: zonePath(zone) + path`/operations/${name}`,
      reply: replies.zoneOperation,
    });
  }

  getMachineType(zone: api.ZoneRef, name: string): Promise<api.MachineType> {
    return this.connection.call({
      action: `read machine type ${name}`,
      method: 'GET',
      path: zonePath(zone) + path`/machineTypes/${name}`,
      reply: replies.machineType,
    });
  }

  private write(call: Omit<Call<unknown>, 'method' | 'reply'>): Promise<api.ZoneOperation> {
    return this.connection.call({ ...call, method: 'POST', reply: replies.zoneOperation });
  }

  private async allPages<T>(call: Call<replies.Page<T>>): Promise<T[]> {
    const items: T[] = [];
    let pageToken: string | undefined;
    do {
      const query = { maxResults: PAGE_SIZE, pageToken };
      const page = await this.connection.call({ ...call, query });
      items.push(...page.items);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return items;
  }
}
