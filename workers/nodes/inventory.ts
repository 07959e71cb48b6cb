// The leader's part in the inventory: one workflow for each cluster of a provider that is in use.
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { resolveAll } from '../../activities/nodes/world.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import { groupBy } from '../../core/collections.js';
import { providerOf, type ProviderLocation } from '../../core/fleet/location.js';
import { WorkflowId } from '../../workflows/ids.js';
import type { DesiredWorkflow, Dispatcher } from '../dispatcher.js';

export class InventoryLeader {
  private readonly knownClusters = new Set<string>();

  constructor(
    private readonly dependencies: Dependencies,
    private readonly dispatcher: Dispatcher,
  ) {}

  /** Runs for as long as this replica leads. */
  run(until: AbortSignal): void {
    until.addEventListener('abort', () => this.knownClusters.clear());
  }

  /** A purchase must not wait for the periodic check to find that its cluster has no workflow. */
  ensureFor(record: VpsieNode): void {
    const [workflow] = workflowsOf([record.spec]);
    if (!workflow || this.knownClusters.has(workflow.id)) return;
    this.knownClusters.add(workflow.id);
    this.dispatcher.ensure(workflow);
  }

  async desiredWorkflows(records: VpsieNode[]): Promise<DesiredWorkflow[]> {
    this.knownClusters.clear();
    const groups = await resolveAll(this.dependencies);
    return workflowsOf([
      ...records.map(({ spec }) => spec),
      ...groups.flatMap(({ source }) => source?.site ?? []),
    ]);
  }
}

function workflowsOf(locations: ProviderLocation[]): DesiredWorkflow[] {
  return [...groupBy(locations, WorkflowId.inventory)].flatMap(([id, [location]]) => {
    if (!id || !location) return [];
    const { resourceIdentifier, datacenterID, gke } = location;
    return {
      type: `${providerOf(location)}Cluster`,
      id,
      args: [{ resourceIdentifier, datacenterID, gke }],
      summary: "Matches our requests to the provider's machines",
      isWanted: () => Promise.resolve(true),
    };
  });
}
