// The leader's job: a running workflow for every resource, told whenever something changes.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { resolveAll } from '../../activities/nodes/world.js';
import { groupBy } from '../../core/collections.js';
import { isManaged } from '../../core/fleet/group.js';
import { groupKeyOf, toMachine } from '../../core/fleet/machine.js';
import { providerOf, type Site } from '../../core/fleet/location.js';
import { Finalizer, keyOf, refOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { WorkflowId, WorkflowTypes } from '../../workflows/ids.js';
import { Dispatcher, type Charge, type DispatcherOptions } from '../dispatcher.js';
import { DecisionHealth } from './decision-health.js';
import { migrateRecords } from './stored-records.js';
import type { Audience } from './triggers.js';

const always = (): Promise<boolean> => Promise.resolve(true);

const HOW_TO_STEER = `To steer it, choose More Actions, then Send a Signal:
- \`pause\` or \`resume\`
- \`resize\` with \`5\`, \`"auto"\` or \`{"maxNodes":9}\`
- \`roll\`, \`rollback\` or \`approve\``;

export class Leader implements Audience {
  private readonly dispatcher: Dispatcher;
  readonly health: DecisionHealth;
  private readonly knownClusters = new Set<string>();

  constructor(
    private readonly dependencies: Dependencies,
    private readonly options: DispatcherOptions,
  ) {
    this.dispatcher = new Dispatcher(options);
    this.health = new DecisionHealth(this.dispatcher);
  }

  autoscaler(): void {
    this.dispatcher.wake(AUTOSCALER);
  }

  group(group: NodeGroup): void {
    this.dispatcher.wake(this.groupCharge(group));
  }

  machine(record: VpsieNode, isNew = false): void {
    const charge = this.machineCharge(record);
    if (isNew) this.dispatcher.ensure(charge, { surelyWanted: true });
    else this.dispatcher.wake(charge);
    const [ledger] = ledgerCharges([record.spec]);
    if (!ledger || this.knownClusters.has(ledger.id)) return;
    this.knownClusters.add(ledger.id);
    this.dispatcher.ensure(ledger);
  }

  async run(): Promise<void> {
    const { cache, timings } = this.dependencies;
    void this.health.watch(this.options);
    // Whatever changed while nobody led has not been signalled.
    this.autoscaler();
    for (const group of cache.groups.all()) this.group(group);
    const records = groupBy(cache.records.all(), (record) => toMachine(record).state === 'serving');
    for (const record of records.get(false) ?? []) this.machine(record);
    void this.dispatcher.wakeSlowly(
      (records.get(true) ?? []).map((one) => this.machineCharge(one)),
    );

    await this.dispatcher.keepRunning({
      types: WorkflowTypes.nodeScaling,
      charges: () => this.charges(),
      byNameEvery: timings.syncPeriod,
      migrate: (format) => migrateRecords(this.dependencies, format),
    });
  }

  private async charges(): Promise<Charge[]> {
    // A purchase must not wait for a roll call to find that its cluster's workflow is missing.
    this.knownClusters.clear();
    const records = this.dependencies.cache.records.all().filter(needsWorkflow);
    const groups = await resolveAll(this.dependencies);
    const sites = [
      ...records.map(({ spec }) => spec),
      ...groups.flatMap(({ source }) => source?.site ?? []),
    ];
    return [
      AUTOSCALER,
      ...groups.flatMap(({ resource }) => (isOurs(resource) ? this.groupCharge(resource) : [])),
      ...records.map((record) => this.machineCharge(record)),
      ...ledgerCharges(sites),
    ];
  }

  private groupCharge(group: NodeGroup): Charge {
    const ref = refOf(group);
    return {
      type: 'nodeGroup',
      id: WorkflowId.nodeGroup(ref),
      args: [ref],
      summary: `NodeGroup ${keyOf(ref)}`,
      details: HOW_TO_STEER,
      group: keyOf(ref),
      isWanted: async () => isOurs(await this.dependencies.groups.read(ref)),
    };
  }

  private machineCharge(record: VpsieNode): Charge {
    const ref = refOf(record);
    const { instanceType, grant } = record.spec;
    return {
      type: 'vpsieNode',
      id: WorkflowId.vpsieNode(ref),
      args: [ref],
      summary: `A machine of size ${instanceType}${grant ? `, ${grant.reason}` : ''}`,
      group: groupKeyOf(record),
      yields: true,
      isWanted: async () => needsWorkflow(await this.dependencies.records.read(ref)),
    };
  }
}

const AUTOSCALER: Charge = {
  type: 'autoscaler',
  id: WorkflowId.autoscaler,
  args: [],
  summary: 'Decides what to buy and what to remove',
  isWanted: always,
};

/** One for each cluster among the sites. */
function ledgerCharges(sites: Site[]): Charge[] {
  return [...groupBy(sites, WorkflowId.ledger)].flatMap(([id, [site]]) => {
    if (!id || !site) return [];
    const { resourceIdentifier, datacenterID, gke } = site;
    return {
      type: `${providerOf(site)}Cluster`,
      id,
      args: [{ resourceIdentifier, datacenterID, gke }],
      summary: "Matches our requests to the provider's machines",
      isWanted: always,
    };
  });
}

function isOurs(group: NodeGroup | undefined): boolean {
  if (!group) return false;
  const { metadata } = group;
  const holds = metadata.finalizers?.includes(Finalizer.nodeGroup) ?? false;
  return metadata.deletionTimestamp ? holds : isManaged(metadata);
}

/** Once our finalizer is off a deleted record, whatever still keeps it is not our affair. */
function needsWorkflow(record: VpsieNode | undefined): boolean {
  if (!record) return false;
  const { deletionTimestamp, finalizers = [] } = record.metadata;
  return !deletionTimestamp || finalizers.includes(Finalizer.vpsieNode);
}
