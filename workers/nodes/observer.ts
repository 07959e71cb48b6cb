// --dry-run: the same decisions, logged and not acted on.
import { wantedGroups } from '../../activities/nodes/autoscaler/dynamic-groups.js';
import { PodNotifier } from '../../activities/nodes/autoscaler/pod-notifier.js';
import { RETRY_PERIOD } from '../../core/decisions/scale-up.js';
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { previewWorld, type ResolvedWorld } from '../../activities/nodes/world.js';
import { pause } from '../../adapters/abort.js';
import { lookOf } from '../../core/dry-run/comparison.js';
import { withWatchedPools, type GroupPools } from '../../core/dry-run/watched-pools.js';
import { messageOf } from '../../core/errors.js';
import { keyOf } from '../../core/api/names.js';
import { describeOutcomes } from '../../core/provisioning-requests/outcomes.js';
import { DryRunRecord } from './dry-run-record.js';
import type { ChangeListener } from './triggers.js';

export class Observer implements Pick<ChangeListener, 'autoscaler'> {
  private readonly notifier: PodNotifier;
  private readonly record: DryRunRecord;
  private woken = new AbortController();
  private lastReport = '';

  constructor(private readonly dependencies: Dependencies) {
    this.notifier = new PodNotifier(dependencies);
    this.record = new DryRunRecord(dependencies);
  }

  autoscaler(): void {
    this.woken.abort();
  }

  async run(until: AbortSignal): Promise<void> {
    until.addEventListener('abort', () => this.woken.abort());
    while (!until.aborted) {
      const { signal } = (this.woken = new AbortController());
      await this.report().catch((error: unknown) => this.dependencies.log.warn(messageOf(error)));
      await pause(RETRY_PERIOD, signal);
    }
    this.record.close();
  }

  private poolsOf({ fleet, cluster }: ResolvedWorld): Promise<GroupPools[]> {
    const reachable = fleet.groups.filter(({ source }) => source);
    return Promise.all(
      reachable.map(async (group) => {
        const { existingPools } = this.dependencies.providerFor(group.spec);
        return { group, pools: (await existingPools?.list(group, cluster.nodes)) ?? [] };
      }),
    );
  }

  private async report(): Promise<void> {
    const { planner, log } = this.dependencies;
    const real = await previewWorld(this.dependencies);
    const { world, ...watched } = withWatchedPools(real, await this.poolsOf(real));
    const plan = await planner.ask('preview', world);
    // Without a provider's answer its pools' nodes would seem to have gone.
    const { groups } = real.fleet;
    const isKnown =
      groups.length > 0 && (groups.every(({ source }) => source) || watched.nodes.length > 0);
    if (isKnown) this.record.add(lookOf(real, watched.nodes, plan));
    this.notifier.explain(plan, world);
    const launch = plan.launch.map(({ group, offering, reason }) => ({
      nodeGroup: group,
      offering: offering.id,
      monthlyPrice: offering.monthlyPrice,
      reason,
    }));
    const remove = plan.removals.actions.flatMap(({ machines, code, reason }) =>
      machines.map(({ nodeName }) => ({ node: nodeName, code, reason })),
    );
    const problems = world.fleet.groups.flatMap(({ key, problem }) =>
      problem ? [`${key}: ${problem.message}`] : [],
    );
    problems.push(...watched.problems);
    const wanted = await wantedGroups(this.dependencies, plan, world);
    const create = wanted.map(({ metadata }) => keyOf(metadata));
    const requests = plan.requests && describeOutcomes(plan.requests);
    const report = { launch, remove, problems, requests, ...(create.length > 0 && { create }) };
    if (JSON.stringify(report) === this.lastReport) return;
    this.lastReport = JSON.stringify(report);
    log.info(report, `Dry run: would buy ${launch.length} and remove ${remove.length}`);
  }
}
