// Removes the hold taint from a plan's nodes, with each pod nominated to its planned node.
import pLimit from 'p-limit';
import { isRefused } from '../../../adapters/kubernetes/refusals.js';
import { nominate } from '../../../adapters/kubernetes/workloads.js';
import { messageOf } from '../../../core/errors.js';
import { releaseHold } from '../../../core/lifecycle/node-marks.js';
import { inRetryOrder, isRetry, type HoldRelease } from '../../../core/scale-up/hold-release.js';
import type { Cluster, Pod } from '../../../core/scheduling/cluster.js';
import { PodClasses } from '../../../core/scheduling/pod-class.js';
import type { Dependencies } from '../dependencies.js';
import { cachedWorld } from '../world.js';
import { RETRY_PERIOD } from '../../../core/decisions/scale-up.js';

const PARALLEL_WRITES = 32;

/** The activity releases each plan that is complete or out of time, and returns when the next may be. */
export function createHoldRelease(dependencies: Dependencies): () => Promise<number | undefined> {
  const { planner, nodes, kube, log, clock } = dependencies;
  const { pods } = dependencies.cache.cluster;
  const retries = new WeakMap<Pod, number>();
  pods.onChange((before, after) => {
    if (after && isRetry(before, after)) retries.set(after, clock.now());
  });

  /** It is by pod class, as a grant counts its pods. Volumes make a class differ from its shape. */
  function lastRetries(cluster: Cluster): Map<string, number> {
    const classes = new PodClasses(cluster);
    const last = new Map<string, number>();
    for (const pod of cluster.pods) {
      const at = retries.get(pod);
      if (at === undefined) continue;
      const { id } = classes.of(pod);
      last.set(id, Math.max(at, last.get(id) ?? 0));
    }
    return last;
  }

  async function nominateAll(open: HoldRelease['release']): Promise<void> {
    const places = open.flatMap(({ node, nominate }) => nominate.map((pod) => ({ pod, node })));
    await pLimit(PARALLEL_WRITES).map(places, async ({ pod: { key, uid }, node }) => {
      const pod = pods.get(key);
      const version = pods.versionOf(key);
      if (pod?.uid !== uid || pod.nodeName || pod.nominatedNodeName) return;
      await nominate(kube, pod, node, version);
    });
  }

  return async () => {
    const world = await cachedWorld(dependencies);
    const retriedAt = lastRetries(world.cluster);
    const due = await planner.ask('planHoldRelease', { ...world, retriedAt });
    const open = inRetryOrder(due.release, ({ key }) => Number(pods.versionOf(key) ?? 0));
    const held = open.map(({ node }) => ({ name: node }));
    const limit = pLimit(PARALLEL_WRITES);
    // The first hold to go makes the scheduler retry every pod, and one whose node is still held
    // loses its nomination. So the reads come first, and such pods are nominated once more.
    const current = await limit.map(held, (node) => nodes.read(node));
    const refused: string[] = [];
    await nominateAll(open);
    await limit.map(held, (node, index) =>
      nodes.edit(node, releaseHold, current[index]).catch((error: unknown) => {
        if (!isRefused(error)) throw error;
        refused.push(`Could not lift the hold on ${node.name}: ${messageOf(error)}`);
      }),
    );
    await nominateAll(open);
    for (const message of refused) log.warn(message);
    return refused.length > 0 ? clock.now() + RETRY_PERIOD : due.recheckAt;
  };
}
