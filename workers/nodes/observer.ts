// --dry-run: the same decisions, logged and not acted on.
import { wantedGroups } from '../../activities/nodes/autoscaler/dynamic-groups.js';
import { PodNotifier } from '../../activities/nodes/autoscaler/pod-notifier.js';
import { RETRY_PERIOD } from '../../core/decisions/scale-up.js';
import type { Dependencies } from '../../activities/nodes/dependencies.js';
import { previewWorld } from '../../activities/nodes/world.js';
import { pause } from '../../adapters/abort.js';
import { messageOf } from '../../core/errors.js';
import { keyOf } from '../../core/api/names.js';
import { describeOutcomes } from '../../core/provisioning-requests/outcomes.js';
import type { ChangeListener } from './triggers.js';

export class Observer implements Pick<ChangeListener, 'autoscaler'> {
  private readonly notifier: PodNotifier;
  private woken = new AbortController();
  private lastReport = '';

  constructor(private readonly dependencies: Dependencies) {
    this.notifier = new PodNotifier(dependencies);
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
  }

  private async report(): Promise<void> {
    const { planner, log } = this.dependencies;
    const world = await previewWorld(this.dependencies);
    const plan = await planner.ask('preview', world);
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
    const wanted = await wantedGroups(this.dependencies, plan, world);
    const create = wanted.map(({ metadata }) => keyOf(metadata));
    const requests = plan.requests && describeOutcomes(plan.requests);
    const report = { launch, remove, problems, requests, ...(create.length > 0 && { create }) };
    if (JSON.stringify(report) === this.lastReport) return;
    this.lastReport = JSON.stringify(report);
    log.info(report, `Dry run: would buy ${launch.length} and remove ${remove.length}`);
  }
}
