import type { z } from 'zod';
import type * as api from '../core/api.js';
import * as schemas from '../core/schemas.js';
import { path, type Call, type Connection } from './connection.js';
import * as replies from './replies.js';

const PAGE_SIZE = '500';

const zonePath = ({ project, zone }: api.ZoneRef): string =>
  path`projects/${project}/zones/${zone}`;
const groupPath = (group: api.GroupRef): string =>
  zonePath(group) + path`/instanceGroupManagers/${group.name}`;
const templatePath = ({ project, region, name }: api.TemplateRef): string =>
  region
    ? path`projects/${project}/regions/${region}/instanceTemplates/${name}`
    : path`projects/${project}/global/instanceTemplates/${name}`;

/** The Compute Engine API. It ignores a write that repeats a request id, which is a UUID. */
export class ComputeApi {
  constructor(private readonly connection: Connection) {}

  getGroup(group: api.GroupRef): Promise<api.InstanceGroup> {
    const action = `read instance group ${group.name}`;
    return this.connection.get(action, groupPath(group), schemas.instanceGroup);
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

  getTemplate(ref: api.TemplateRef): Promise<z.infer<typeof replies.instanceTemplate>> {
    const action = `read instance template ${ref.name}`;
    return this.connection.get(action, templatePath(ref), replies.instanceTemplate);
  }

  async listManagedInstances(group: api.GroupRef): Promise<api.ManagedInstance[]> {
    const instances: api.ManagedInstance[] = [];
    let pageToken: string | undefined;
    do {
      const page = await this.connection.call({
        action: `list the instances of ${group.name}`,
        method: 'POST',
        path: `${groupPath(group)}/listManagedInstances`,
        query: { maxResults: PAGE_SIZE, pageToken },
        reply: replies.managedInstances,
      });
      instances.push(...page.managedInstances);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return instances;
  }

  getOperation(zone: api.ZoneRef, name: string): Promise<api.ZoneOperation> {
    const operationPath = zonePath(zone) + path`/operations/${name}`;
    return this.connection.get(`read operation ${name}`, operationPath, schemas.zoneOperation);
  }

  getMachineType(zone: api.ZoneRef, name: string): Promise<api.MachineType> {
    const typePath = zonePath(zone) + path`/machineTypes/${name}`;
    return this.connection.get(`read machine type ${name}`, typePath, schemas.machineType);
  }

  private write(call: Omit<Call<unknown>, 'method' | 'reply'>): Promise<api.ZoneOperation> {
    return this.connection.call({ ...call, method: 'POST', reply: schemas.zoneOperation });
  }
}
