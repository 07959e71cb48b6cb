import {
  ChildWorkflowCancellationType,
  condition,
  getExternalWorkflowHandle,
  ParentClosePolicy,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import type { Written } from '../../../activities/nodes/group/scale.js';
import { keyOf } from '../../../core/api/names.js';
import {
  groupsIn,
  inBatches,
  shareOf,
  type ScaleRequest,
  type Scaling,
} from '../../../core/decisions/scale-requests.js';
import { describeScaling } from '../../../core/groups/scaling-summary.js';
import { WorkflowId } from '../../ids.js';
import { describeMachine, LOW_PRIORITY, RESTART, toSummary } from '../../start-options.js';
import { inBackground, remoteSteps, unlessFailed } from '../../steps.js';
import {
  groupWorkflow,
  isScaled,
  isScaleRequest,
  scaledSignal,
  scaleRequestSignal,
  scaleResultSignal,
  type Scaled,
} from '../messages.js';

const { announceScaling } = remoteSteps({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 2 },
  summary: 'Write the Events and the time of scaling',
});

/** Grows and shrinks one group as the `autoscaler` workflow asks, one request at a time. */
export class ScaleLoop {
  private readonly requests: ScaleRequest[] = [];

  /** @param onScaled Gets one line for each time that this group has grown or shrunk. */
  constructor(private readonly onScaled: (line: string) => void) {
    const enqueue = (request: ScaleRequest): void => {
      if (isScaleRequest(request)) this.requests.push(request);
    };
    setHandler(scaleRequestSignal, enqueue, {
      description: "From the autoscaler workflow: this group's share of a decision",
    });
    setHandler(scaledSignal, (scaled) => this.follow(scaled), {
      description: "From another group's workflow: this group's share of a replacement",
    });
  }

  isIdle(): boolean {
    return this.requests.length === 0;
  }

  async run(): Promise<never> {
    for (;;) {
      await condition(() => !this.isIdle());
      await this.carryOut(this.requests[0]!);
      this.requests.shift();
    }
  }

  private async carryOut(request: ScaleRequest): Promise<void> {
    const results: Written[] = [];
    // A burst's first machines are requested while its later VPSieNodes are still being written.
    for (const batch of inBatches(request)) {
      const written = await unlessFailed(write(batch));
      // An attempt that timed out may still be writing, so the request is left to expire.
      if (!written) return;
      results.push(written);
      inBackground(startMachines(writtenShare(batch, [written], request.group)));
      if (written.isIncomplete) break;
    }

    for (const group of groupsIn(request)) {
      const share = writtenShare(request, results, group);
      if (share.create.length + share.retire.length === 0) continue;
      if (group === request.group) this.onScaled(describeScaling(share));
      else await unlessFailed(groupWorkflow(group).signal(scaledSignal, share));
      await unlessFailed(announceScaling(group, share));
    }
    const { isIncomplete = false, problem } = results.at(-1) ?? {};
    const purchases = results.flatMap((written) => written.purchases);
    const result = { id: request.id, purchases, isIncomplete, problem };
    const autoscaler = getExternalWorkflowHandle(WorkflowId.autoscaler);
    await unlessFailed(autoscaler.signal(scaleResultSignal, result));
  }

  private async follow(scaled: Scaled): Promise<void> {
    if (!isScaled(scaled)) return;
    this.onScaled(describeScaling(scaled));
    await startMachines(scaled);
  }
}

/** Its summary is what the group's history shows of a scale-up or a scale-down. */
function write(request: ScaleRequest): Promise<Written> {
  const { scaleGroup } = remoteSteps({
    startToCloseTimeout: '15s',
    scheduleToCloseTimeout: '30s',
    summary: toSummary(describeScaling(request)),
  });
  return scaleGroup(request);
}

/** The leader starts any that is missed here, and may have been first. */
async function startMachines({ create, records }: Scaled): Promise<void> {
  const starts = records.map(async (record) => {
    const { offering = '', grant } = create.find(({ key }) => key === keyOf(record)) ?? {};
    const { typedSearchAttributes } = workflowInfo();
    try {
      await startChild('vpsieNode', {
        workflowId: WorkflowId.vpsieNode(record),
        args: [record],
        parentClosePolicy: ParentClosePolicy.ABANDON,
        cancellationType: ChildWorkflowCancellationType.ABANDON,
        retry: RESTART,
        priority: LOW_PRIORITY,
        staticSummary: toSummary(describeMachine(offering, grant?.reason)),
        typedSearchAttributes: typedSearchAttributes
          .getAll()
          .filter(({ key }) => key.name === 'NodeGroup'),
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
  });
  await Promise.all(starts);
}

/** The part of a scaling that changes this group, and that has been written. */
function writtenShare(scaling: Scaling, results: Written[], group: string): Scaled {
  const { create, retire } = shareOf(scaling, group);
  const wanted = new Set(create.map(({ key }) => key));
  const records = results.flatMap(({ created }) => created).filter((one) => wanted.has(keyOf(one)));
  const keys = new Set([...records.map(keyOf), ...results.flatMap(({ retired }) => retired)]);
  return {
    records,
    create: create.filter(({ key }) => keys.has(key)),
    retire: retire.filter(({ record }) => keys.has(keyOf(record))),
  };
}
