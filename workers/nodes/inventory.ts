// The leader's part in the inventory: a workflow and a watcher for each cloud cluster that is in use.
import { LocationAuditor, type AuditSources } from '../../activities/nodes/inventory/audit.js';
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { resolveAll } from '../../activities/nodes/world.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { locationKey } from '../../core/fleet/location.js';
import type { ProviderLocation } from '../../core/fleet/provider.js';
import { nodeTriggersAudit, recordTriggersAudit } from '../../core/inventory/triggers.js';
import { moduleFor } from '../../providers/registry.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { DesiredWorkflow, Dispatcher } from '../dispatcher.js';
import { InventoryWatcher } from './inventory-watcher.js';

interface Inventory {
  workflow: DesiredWorkflow;
  auditor: LocationAuditor;
  watcher: InventoryWatcher;
}

export class InventoryLeader {
  /** By workflow id. */
  private readonly inventories = new Map<string, Inventory>();
  private hasStopped = false;

  constructor(
    private readonly dependencies: AuditSources & Pick<Dependencies, 'clock' | 'log'>,
    private readonly dispatcher: Pick<Dispatcher, 'wake'>,
  ) {}

  /** Runs for as long as this replica leads. */
  run(until: AbortSignal): void {
    const { records, cluster } = this.dependencies.cache;
    records.onChange((before, after) => {
      const id = locationKey((after ?? before)?.spec ?? {});
      this.inventories.get(id ?? '')?.watcher.notify(recordTriggersAudit(before, after));
    });
    cluster.nodes.onChange((before, after) => {
      const auditNow = nodeTriggersAudit(before, after);
      if (!auditNow && before?.ready === after?.ready) return;
      for (const { watcher } of this.inventories.values()) watcher.notify(auditNow);
    });
    const stop = (): void => {
      this.hasStopped = true;
      for (const { watcher } of this.inventories.values()) watcher.stop();
      this.inventories.clear();
    };
    if (until.aborted) stop();
    else until.addEventListener('abort', stop);
  }

  /** A purchase must not wait for the periodic check to find that its cluster has no workflow. */
  ensureFor(record: VpsieNode): void {
    this.ensure(record.spec);
  }

  async desiredWorkflows(records: VpsieNode[]): Promise<DesiredWorkflow[]> {
    const groups = await resolveAll(this.dependencies);
    const specs: ProviderLocation[] = [
      ...records.map(({ spec }) => spec),
      ...groups.flatMap(({ source }) => source?.location ?? []),
    ];
    const wanted = new Set(specs.map(WorkflowId.inventory));
    for (const spec of specs) this.ensure(spec);
    for (const [id, { workflow, auditor, watcher }] of this.inventories) {
      if (wanted.has(id) || (await auditor.isInUse())) continue;
      watcher.stop();
      this.inventories.delete(id);
      // The workflow sees for itself that its cluster is out of use, and ends.
      this.dispatcher.wake(workflow);
    }
    return [...this.inventories.values()].map(({ workflow }) => workflow);
  }

  private ensure(spec: ProviderLocation): void {
    const id = WorkflowId.inventory(spec);
    if (!id || this.hasStopped || this.inventories.has(id)) return;
    const module = moduleFor(spec);
    const location = module.locationOf(spec);
    const auditor = new LocationAuditor(this.dependencies, location);
    const workflow: DesiredWorkflow = {
      type: module.inventoryWorkflowType,
      id,
      args: [location],
      summary: "Matches our requests to the provider's machines",
      isWanted: () => auditor.isInUse(),
    };
    const { clock, log, timings } = this.dependencies;
    const watcher = new InventoryWatcher({
      auditor,
      wakeWorkflow: () => this.dispatcher.wake(workflow),
      sweepPeriod: timings.sweepPeriod,
      clock,
      log,
    });
    this.inventories.set(id, { workflow, auditor, watcher });
    void watcher.run();
  }
}
