// Which changes in the cluster matter to which workflow.
import { isDeepStrictEqual } from 'node:util';
import { ensure } from '../../core/collections.js';
import { differs } from '../../core/differs.js';
import { groupKeyOf, toMachine } from '../../core/fleet/machine.js';
import { isConfirmed, isUnconfirmed } from '../../core/groups/authority.js';
import { blockingError } from '../../core/decisions/blocked-groups.js';
import { isScaleInTaint } from '../../core/lifecycle/scale-in-taint.js';
import { nodeNeedsSignal, recordNeedsSignal, listens } from '../../core/lifecycle/signals.js';
import { QUIET_PERIOD } from '../../core/lifecycle/timings.js';
import { isGoRecord } from '../../core/migration/go-records.js';
import { findCondition } from '../../core/api/conditions.js';
import { Annotation, keyOf } from '../../core/api/names.js';
import type { NodeGroup } from '../../core/api/node-group.js';
import type { KubeObject } from '../../core/api/object.js';
import type { VpsieNode } from '../../core/api/vpsie-node.js';
import type { Node } from '../../core/scheduling/node.js';
import { hasOwnCost } from '../../core/scale-down/deletion-costs.js';
import { isFinished, needsNode, type Pod } from '../../core/scheduling/pod.js';
import { Batch } from '../batch.js';
import { Backlog } from './backlog.js';
import type { Sources } from './sources.js';

export interface ChangeListener {
  autoscaler(): void;
  group(group: NodeGroup): void;
  /** `isNew` when the record has only just been created. */
  machine(record: VpsieNode, isNew?: boolean): void;
  /** A group has confirmed a purchase, and starts that machine's workflow itself. */
  confirmed(record: VpsieNode): void;
}

/** A group's review lists every VPSieNode, so with very many its status follows changes less closely. */
const REVIEW_WAIT_PER_RECORD = 5;

const podFacts = (pod: Pod): unknown => [
  [pod.shape.id, pod.nodeName, pod.nominatedNodeName, pod.terminatingAt, pod.annotations],
  [needsNode(pod), isFinished(pod), hasOwnCost(pod)],
];

/** The scale-in taint follows from a decision, so it is no reason for another. */
const nodeFacts = (node: Node): unknown => ({
  ...node,
  taints: node.taints.filter((taint) => !isScaleInTaint(taint)),
});

/** What the user asks of a resource, as opposed to what we write on it. */
const requested = ({ metadata }: KubeObject): unknown => [
  [metadata.generation, metadata.labels, metadata.deletionTimestamp],
  metadata.annotations?.[Annotation.optIn],
];

/** A new size is for the planner alone, and need not wake a thousand machines. */
const requestedOfMachines = ({ metadata, spec }: NodeGroup): unknown => [
  requested({ metadata: { ...metadata, generation: undefined } }),
  { ...spec, minNodes: undefined, maxNodes: undefined, replicas: undefined, schedules: undefined },
];

/** The fields that others write, and that the group's own workflow reflects in its status. */
const groupFacts = ({ metadata, status = {} }: NodeGroup): unknown => [
  metadata.finalizers,
  status.lastScaleTime,
  blockingError(status),
  status.ownPools?.map(({ deletedAt, occupiedAt }) => [deletedAt, occupiedAt]),
];

/** The fields of a group's status that both its own workflow and the decisions act on. */
const decisionFacts = ({ spec, status = {} }: NodeGroup): unknown => [
  status.rollout,
  status.proposal,
  spec?.schedules && status.slowestBoot,
  status.skippedOfferings,
  status.forecast?.room?.pods,
];

const planningFacts = (record: VpsieNode): unknown => {
  const machine = toMachine(record);
  return [
    [machine.state, machine.nodeName, machine.monthlyPrice, machine.kubeletVersion],
    [machine.unproven, machine.vanished, machine.failure, machine.rebuildingSince],
    [record.status?.drainFailure?.refused, isGoRecord(record)],
  ];
};

const recordSummary = (record: VpsieNode): unknown => {
  const { metadata, spec, status = {} } = record;
  const conditions = ['Error', 'NodeReady'].map((type) => findCondition(status.conditions, type));
  return [
    planningFacts(record),
    spec,
    metadata.ownerReferences,
    status.phase,
    conditions,
    status.verdict?.code,
    status.verdict?.removal,
  ];
};

/** Connects the watches to a listener, once for the life of the process. */
export function listen(
  { cache, stopSwitch, clouds, policy }: Sources,
  listener: ChangeListener,
): void {
  const { pods, nodes, ...otherKinds } = cache.cluster;
  const backlog = new Backlog(pods.all());
  // A burst of pending pods is planned as one, and is not kept waiting by the cluster's other changes.
  const pending = new Batch(
    () => listener.autoscaler(),
    () => backlog.quietPeriod(),
  );
  const others = new Batch(() => pending.open || listener.autoscaler());
  const groupBatches = new Map<string, Batch>();

  function wakeGroup(key: string): void {
    const act = (): void => {
      groupBatches.delete(key);
      const group = cache.groups.get(key);
      if (group) listener.group(group);
    };
    ensure(groupBatches, key, () => {
      const quiet = Math.max(QUIET_PERIOD, cache.records.all().length * REVIEW_WAIT_PER_RECORD);
      return new Batch(act, () => quiet);
    }).add();
  }

  function wakeMachines(matches: (record: VpsieNode) => unknown): void {
    for (const record of cache.records.all()) {
      if (matches(record) && listens(record)) listener.machine(record);
    }
  }

  pods.onChange((before, after) => {
    if (backlog.grows(before, after)) pending.add();
    else if (differs(before, after, podFacts)) others.add();
  });

  nodes.onChange((before, after) => {
    if (!differs(before, after, nodeFacts)) return;
    others.add();
    const { name } = after ?? before ?? {};
    if (nodeNeedsSignal(before, after)) wakeMachines(({ status }) => status?.nodeName === name);
  });

  for (const watch of Object.values(otherKinds)) {
    watch.onChange((before: unknown, after: unknown) => {
      if (!isDeepStrictEqual(before, after)) others.add();
    });
  }

  // A machine that is joining waits for its node's devices.
  cache.cluster.resourceSlices.onChange((_before, after) => {
    if (!after?.nodeName) return;
    wakeMachines(({ status }) => status?.nodeName === after.nodeName && status?.phase !== 'Ready');
  });

  cache.groups.onChange((before, after) => {
    const group = after ?? before;
    if (!group) return;
    const key = keyOf(group.metadata);
    if (differs(before, after, requested)) {
      listener.group(group);
      if (differs(before, after, requestedOfMachines)) {
        wakeMachines((record) => groupKeyOf(record) === key);
      }
      others.add();
    } else if (differs(before, after, decisionFacts)) {
      wakeGroup(key);
      others.add();
    } else if (differs(before, after, groupFacts)) {
      wakeGroup(key);
    }
  });

  cache.records.onChange((before, after) => {
    const record = after ?? before;
    if (!record) return;
    // A purchase that is never confirmed gets its workflow from the leader's periodic check.
    if (before && after && isUnconfirmed(before) && isConfirmed(after)) {
      listener.confirmed(after);
    } else if (!isUnconfirmed(record) && recordNeedsSignal(before, after)) {
      listener.machine(record, !before);
    }
    if (differs(before, after, recordSummary)) wakeGroup(groupKeyOf(record));
    if (!differs(before, after, planningFacts)) return;
    // Pods were counting on a machine that has failed, so they are planned for again at once.
    if (after?.status?.failure && !before?.status?.failure) pending.add();
    else others.add();
    const replaced = record.spec.grant?.replaces;
    if (replaced) wakeMachines(({ metadata }) => replaced.includes(keyOf(metadata)));
  });

  const wakeAll = (): void => {
    others.add();
    for (const { metadata } of cache.groups.all()) wakeGroup(keyOf(metadata));
    wakeMachines(({ metadata, status }) => metadata.deletionTimestamp ?? status?.retirement);
  };
  stopSwitch.watch.onChange(wakeAll);
  clouds.onChange(wakeAll);
  policy.watch.onChange((before, after) => {
    if (!differs(before, after, requested)) return;
    wakeAll();
    wakeMachines(() => true);
  });
}
