// Lets each pod onto the held node that is planned for it, and lifts the holds that are done.
import pLimit from 'p-limit';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { nominate, tolerateHold } from '../../../adapters/kubernetes/workloads.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';
import { messageOf } from '../../../core/errors.js';
import { renewHold } from '../../../core/lifecycle/node-marks.js';
import {
  keptHolds,
  releaseBookedHold,
  renewalTime,
  withKeptDeadline,
  type KeptHold,
} from '../../../core/provisioning-requests/holds.js';
import type { HoldRelease } from '../../../core/scale-up/hold-release.js';
import type { Pod } from '../../../core/scheduling/pod.js';
import type { Dependencies } from '../dependencies.js';
import { cachedWorld } from '../world.js';

const PARALLEL_WRITES = 32;
/** Purchases wait for this activity, so a large burst takes several runs. */
const MOST_ADMISSIONS = 500;

/** The activity returns when to run it again, though nothing changes. */
export function createHoldRelease(dependencies: Dependencies): () => Promise<number | undefined> {
  const { planner, nodes, kube, log, clock, mayPatchPods } = dependencies;
  const { pods } = dependencies.cache.cluster;
  // Both are by uid. A worker that has lost them finds the same out again from the API server.
  const written = new Map<string, string[]>();
  const refusedPods = new Set<string>();
  pods.onChange((before, after) => {
    if (!before || (after?.uid === before.uid && !after.nodeName)) return;
    written.delete(before.uid);
    refusedPods.delete(before.uid);
  });

  /** The cache may be behind our own writes, and a pod's room must not be given to a second one. */
  function asWritten(pod: Pod): Pod {
    const toleratedHolds = written.get(pod.uid) ?? [];
    const isBehind = toleratedHolds.length > (pod.toleratedHolds?.length ?? 0);
    return isBehind ? { ...pod, toleratedHolds } : pod;
  }

  function isUnbound({ key, uid }: Pod): boolean {
    const pod = pods.get(key);
    return pod?.uid === uid && !pod.nodeName;
  }

  /** Resolves to whether every pod got its toleration. */
  async function admitAll(admit: HoldRelease['admit']): Promise<boolean> {
    const refusals: string[] = [];
    const results = await pLimit(PARALLEL_WRITES).map(admit, async ({ pod, value }) => {
      try {
        const isAdded = await tolerateHold(kube, pod, value);
        if (isAdded && isUnbound(pod)) written.set(pod.uid, [...(pod.toleratedHolds ?? []), value]);
        return isAdded;
      } catch (error) {
        if (!isRefused(error)) throw error;
        if (isUnbound(pod)) refusedPods.add(pod.uid);
        refusals.push(`${pod.key}: ${messageOf(error)}`);
        return false;
      }
    });
    if (refusals.length > 0) {
      log.warn(
        { pods: refusals.length },
        `Could not let pods tolerate a hold, so their nodes open with the whole plan. ${refusals[0]}`,
      );
    }
    return results.every(Boolean);
  }

  /** Resolves to whether every hold was lifted. */
  async function releaseAll(release: HoldRelease['release']): Promise<boolean> {
    const limit = pLimit(PARALLEL_WRITES);
    const held = release.map(({ node }) => ({ name: node }));
    // The first hold to go makes the scheduler retry every pod, and one whose node is still held
    // loses its nomination. So the reads come first, and the writes follow each other closely.
    const current = await limit.map(held, (node) => nodes.read(node));
    const places = release.flatMap(({ node, nominate }) => nominate.map((pod) => ({ pod, node })));
    await limit.map(places, async ({ pod, node }) => {
      if (!isUnbound(pod) || pods.get(pod.key)?.nominatedNodeName) return;
      await nominate(kube, pod, node, pods.versionOf(pod.key));
    });
    const results = await limit.map(held, async (node, index) => {
      try {
        await nodes.edit(node, releaseBookedHold, current[index]);
        return true;
      } catch (error) {
        if (!isRefused(error)) throw error;
        log.warn(`Could not lift the hold on ${node.name}: ${messageOf(error)}`);
        return false;
      }
    });
    return results.every(Boolean);
  }

  /** Moves the deadlines that are about to pass on the Nodes, and resolves to when to do so again. */
  async function renewAll(holds: KeptHold[]): Promise<number> {
    const times = await pLimit(PARALLEL_WRITES).map(holds, async (hold) => {
      const { node, until } = hold;
      if (renewalTime(hold) > clock.now()) return Math.min(renewalTime(hold), until);
      await nodes
        .edit({ name: node.name, uid: node.uid }, (marked) => renewHold(marked, until))
        .catch((error: unknown) =>
          log.warn(`Could not renew the hold on ${node.name}: ${messageOf(error)}`),
        );
      return until;
    });
    return Math.min(...times);
  }

  /** The holds of ProvisioningRequests last longer than others, and stay though no pod waits for them yet. */
  async function plan(): Promise<HoldRelease & { kept: KeptHold[] }> {
    const world = await cachedWorld(dependencies);
    const kept = keptHolds(world);
    const cluster = {
      ...world.cluster,
      pods: world.cluster.pods.map(asWritten),
      nodes: world.cluster.nodes.map((node) => {
        const hold = kept.get(node.name);
        return hold ? withKeptDeadline(hold) : node;
      }),
    };
    const question = { ...world, cluster, mayPatchPods, refusedPods };
    const planned = await planner.ask('planHoldRelease', question);
    // A node is opened all the same for pods that cannot be let onto it in any other way.
    const release = planned.release.filter(
      ({ node, nominate }) => nominate.length > 0 || !kept.get(node)?.awaitsPods,
    );
    return { ...planned, release, kept: [...kept.values()] };
  }

  return async () => {
    const { admit, release, recheckAt = Infinity, kept } = await plan();
    // The releases come first, so that pods that cannot be written to never keep a hold on.
    const isReleased = await releaseAll(release);
    const isAdmitted = await admitAll(admit.slice(0, MOST_ADMISSIONS));
    if (!isAdmitted || admit.length > MOST_ADMISSIONS) return clock.now();
    const retryAt = isReleased ? Infinity : clock.now() + RETRY_PERIOD;
    const nextAt = Math.min(recheckAt, retryAt, await renewAll(kept));
    return Number.isFinite(nextAt) ? nextAt : undefined;
  };
}
